import type { Update } from 'grammy/types';
import { DAY, formatDuration, MINUTE, SECOND } from '../../base/text/quantity.ts';
import { pause } from '../../base/time/pause.ts';
import type { Home } from '../../kernel/home/home.ts';
import { doubling } from '../../kernel/records/outages.ts';
import { keyFor } from '../chat/messages.ts';
import { connect, LONG_POLL_SECONDS, stopper, type Trouble, troubleOf } from './api.ts';
import { type Bot, isPaired, noteFault } from './bot.ts';
import type { Inbox } from './inbox.ts';
import { coolingFor, enqueue, readOutbox } from './outbox.ts';
import { isCode, pair, withdrawCode } from './pairing.ts';
import type { Sender } from './sender.ts';
import { isForwarded, readUpdate, senderOf } from './updates.ts';

/** What the parts of a running bot share. */
export interface Line {
  home: Home;
  bot: Bot;
  inbox: Inbox;
  sender: Sender;
  signal: AbortSignal;
  say(line: string): void;
}

const UPDATES = ['message', 'edited_message', 'callback_query'] as const;
/** A server that does not hold a poll open must not be asked in a tight loop. */
const LEAST_GAP = SECOND / 4;
/** Two pollers take turns, so one success does not show that a conflict is over. */
const SETTLED = 5 * SECOND;

async function store({ home, bot, inbox, sender }: Line, update: Update): Promise<void> {
  const [from, cause] = [senderOf(update), { key: keyFor(bot.id, update.update_id), at: home.now() }];
  if (from === undefined) return;
  const { message } = update;
  const isPairing = message?.text && !isForwarded(message) && isCode(home, message.text);
  if (inbox.hasSeen(cause.key)) return void (isPairing && withdrawCode(home));
  if (isPairing) {
    await pair(home, from, cause.key);
    inbox.add(cause);
    withdrawCode(home);
  } else if (from === home.settings['telegram.owner']) inbox.add(cause, readUpdate(home, bot, update, cause));
  else return;
  sender.retryNow();
}

/** Telegram drops what nobody has fetched for a day, and a bot cannot ask for it. */
async function noteContact({ home, inbox }: Line): Promise<void> {
  const [now, last] = [home.now(), inbox.polledAt];
  if (last !== undefined && Math.abs(now - last) < 10 * MINUTE) return;
  if (last !== undefined && now - last > DAY && isPaired(home)) {
    const text = `This bot was out of touch for ${formatDuration(now - last)}, and Telegram keeps messages for one day. Send again whatever has had no reply.`;
    await enqueue(home, keyFor('gap', last), [{ text }]);
  }
  inbox.notePoll(now);
}

function waitAfter({ kind, wait }: Trouble, failures: number): number {
  if (kind === 'refused') return doubling(MINUTE, failures, 10 * MINUTE);
  return wait ?? doubling(SECOND, failures, kind === 'conflict' ? 30 * SECOND : MINUTE);
}

/** Polls until the signal aborts, one request at a time, and never gives up. An update is confirmed only once it is stored. */
export async function receive(line: Line): Promise<void> {
  const { home, bot, sender, signal, say } = line;
  const api = connect(bot);
  let offset: number | undefined;
  let failures = 0;
  const recover = () => {
    if (failures > 0) sender.retryNow();
    failures = 0;
    if (noteFault(home, 'receiving', undefined)) say('Telegram: it receives again.');
  };
  const { cooldown } = readOutbox(home);
  if (cooldown?.stopsPolls) await pause(coolingFor(readOutbox(home)), signal);
  while (!signal.aborted) {
    const began = performance.now();
    const settling = setTimeout(recover, SETTLED);
    let updates: Update[];
    try {
      const request = { offset, timeout: LONG_POLL_SECONDS, allowed_updates: UPDATES };
      updates = await api.getUpdates(request, stopper(signal)).finally(() => clearTimeout(settling));
    } catch (error) {
      if (signal.aborted) return;
      const trouble = troubleOf(error, bot);
      if (noteFault(home, 'receiving', trouble.text)) say(`Telegram: ${trouble.text}`);
      await sender.coolDown(trouble, true);
      await pause(waitAfter(trouble, ++failures), signal);
      continue;
    }
    recover();
    await noteContact(line);
    home.reload();
    for (const update of updates) await store(line, update);
    // Sent only until it has been heard once, since a later id may be lower.
    offset = updates.length > 0 ? Math.max(...updates.map((update) => update.update_id)) + 1 : undefined;
    if (updates.length === 0) await pause(LEAST_GAP - (performance.now() - began), signal);
  }
}
