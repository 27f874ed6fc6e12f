// What is owed to the owner, on disk. The daemon, the watchdog and `telegram setup` may all add to it.

import { readJson, writeWhole } from '../../base/files/files.ts';
import { acquire } from '../../base/files/locks.ts';
import { SECOND } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Button, Message } from '../chat/messages.ts';
import { splitMessage } from './split.ts';

/** One `sendMessage`. */
export interface Part {
  /** Shared by all the parts of one piece of news or one reply. */
  key: string;
  text: string;
  buttons?: Button[];
  question?: string;
  replyTo?: number;
  /** A send of it has failed in such a way that it may have arrived. */
  mayHaveArrived?: true;
}

export interface Outbox {
  queue: Part[];
  /** The keys that were ever queued, as far back as they could be queued again. */
  known: string[];
  /** Those of which Telegram would not take a part. */
  rejected: string[];
  /** Which question each sent message put, by `BOT MESSAGE`. */
  questions: [message: string, question: string][];
  /** After a 429, nothing is sent or edited. Polls go on, unless it was a poll that got it. */
  cooldown?: { since: number; wait: number; stopsPolls?: boolean };
}

export const REMEMBERED = 1000;

export function readOutbox(home: Home): Outbox {
  const path = home.findInState('telegram', 'outbox.json');
  return { queue: [], known: [], rejected: [], questions: [], ...(path && readJson<Outbox>(path)) };
}

export async function changeOutbox(home: Home, change: (box: Outbox) => void): Promise<void> {
  const lock = await acquire(home.lockPath('telegram-outbox'), 5 * SECOND);
  if (!lock) throw new Refusal("Another process holds Telegram's outbox.", undefined, 'busy');
  try {
    const box = readOutbox(home);
    change(box);
    writeWhole(home.state('telegram', 'outbox.json'), JSON.stringify(box), { mode: 0o600, durable: true });
  } finally {
    lock.release();
  }
}

function partsOf(key: string, { text, buttons, question }: Message): Part[] {
  const texts = splitMessage(text);
  return texts.map((part, index) => ({ key, text: part, question, ...(index === texts.length - 1 && { buttons }) }));
}

/** Once for each key. `current` are keys that may come again however old they are, such as an open question's. */
export function enqueue(
  home: Home,
  key: string,
  messages: Message[],
  { replyTo, current = [] }: { replyTo?: number; current?: string[] } = {},
): Promise<void> {
  return changeOutbox(home, (box) => {
    if (box.known.includes(key)) return;
    const [first, ...rest] = messages.flatMap((message) => partsOf(key, message));
    if (first) box.queue.push({ ...first, replyTo }, ...rest);
    const { false: past = [], true: kept = [] } = Object.groupBy(
      box.known,
      (each) => `${current.includes(each)}` as const,
    );
    box.known = [...past.slice(-REMEMBERED), ...kept, key];
  });
}

export function coolingFor({ cooldown }: Outbox): number {
  const elapsed = cooldown ? Date.now() - cooldown.since : 0;
  // A clock that was put far back must not make it last for ever.
  return cooldown && Math.abs(elapsed) < cooldown.wait ? cooldown.wait - elapsed : 0;
}
