// The conversation is kept outside the home, so that no other wake reads it. One file is one turn.
import { join } from 'node:path';
import { listFolder, readJson, removeAll, writeWhole } from '../../base/files/files.ts';
import type { Home } from '../../kernel/home/home.ts';

export type Offer = 'pass' | 'directive';

/** What a chat wake made of a message. */
export interface Answer {
  text: string;
  /** Why it did not finish. */
  fault?: string;
  /** It was cut short by something that says nothing about the message. */
  mayRetry?: boolean;
  offers: Offer[];
  /** The routines that it wrote to. */
  nudged: string[];
  /** A sentence for each note that it saved. */
  kept?: string[];
}

export interface Turn {
  key: string;
  at: number;
  /** Free of secrets. */
  text: string;
  isForwarded?: boolean;
  /** The earlier message that it replies to. */
  about?: string;
  /** How many wakes were started for it. */
  tries: number;
  answer?: Answer;
}

const REMEMBERED = 10;
/** Older ones are kept only so that their buttons still work. */
const KEPT = 100;

const pathOf = (home: Home, key: string) => home.state('chat', 'turns', `${key}.json`);

/** Oldest first. */
function allTurns(home: Home): Turn[] {
  const folder = home.state('chat', 'turns');
  const turns = listFolder(folder).flatMap(
    (name) => (name.endsWith('.json') && readJson<Turn>(join(folder, name))) || [],
  );
  return turns.sort((one, other) => one.at - other.at);
}

export function readTurn(home: Home, key: string): Turn | undefined {
  return /^[0-9a-f]{16}$/.test(key) ? readJson<Turn>(pathOf(home, key)) : undefined;
}

export function saveTurn(home: Home, turn: Turn): Turn {
  writeWhole(pathOf(home, turn.key), JSON.stringify(turn), { mode: 0o600, durable: true });
  return turn;
}

export function beginTurn(home: Home, turn: Omit<Turn, 'tries'>): Turn {
  const earlier = allTurns(home);
  for (const { key } of earlier.slice(0, 1 - KEPT)) removeAll(pathOf(home, key));
  // Two messages can come in one millisecond, and the clock can be put back.
  return saveTurn(home, { ...turn, at: Math.max(turn.at, (earlier.at(-1)?.at ?? 0) + 1), tries: 0 });
}

export function turnsBefore(home: Home, { key }: Turn): Turn[] {
  return allTurns(home)
    .filter((turn) => turn.key !== key)
    .slice(-REMEMBERED);
}

/** The snapshot goes too. */
export function clearConversation(home: Home): void {
  removeAll(home.state('chat'));
}
