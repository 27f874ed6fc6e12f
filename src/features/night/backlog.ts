// The backlog lists the wakes that no fold has read yet. A list, unlike a position in the ledger, cannot skip a wake
// when the clock jumps.

import * as v from 'valibot';
import { jsonLines, parseJson } from '../../base/files/files.ts';
import { readShape } from '../../base/files/shapes.ts';
import { plural } from '../../base/text/quantity.ts';
import { dateOf, instant, ledgerPath, wakeId } from '../../kernel/budget/ledger.ts';
import type { Files } from '../../kernel/home/home.ts';
import { inWrittenOrder } from '../../kernel/home/record-order.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { BANKED_ID, bankedPath } from '../mail/banked.ts';
import { NIGHT_PATHS } from './paths.ts';

const FOLDER = 'ledger/unfolded';

export const backlogEntry = v.object({
  /** A wake's id, or a banked note's, since those are folded too. */
  id: v.union([wakeId, v.pipe(v.string(), v.regex(BANKED_ID))]),
  at: instant,
  /** The outside text that the wake had read, if any. */
  exposedTo: v.optional(v.string()),
});

/** One wake or banked note in the backlog. */
export type BacklogEntry = v.InferOutput<typeof backlogEntry>;

const pathOf = (id: string) => `${FOLDER}/${dateOf(id)}.jsonl`;

function waitingIn(files: Files, path: string): BacklogEntry[] {
  return (files.text(path)?.split('\n') ?? []).flatMap((line) => readShape(backlogEntry, parseJson(line)) ?? []);
}

/** Oldest first. */
export function readBacklog(files: Files): BacklogEntry[] {
  const all = files.list(FOLDER).flatMap((name) => waitingIn(files, `${FOLDER}/${name}`));
  return inWrittenOrder(files, all, ({ id }) => ({
    path: BANKED_ID.test(id) ? bankedPath(id) : ledgerPath(id),
    mark: id,
  }));
}

export function describeCount(waiting: Pick<BacklogEntry, 'id'>[]): string {
  const notes = waiting.filter(({ id }) => BANKED_ID.test(id)).length;
  const wakes = plural(waiting.length - notes, 'wake');
  return notes > 0 ? `${wakes} and ${plural(notes, 'banked note')}` : wakes;
}

export function hasBacklog(files: Files): boolean {
  return files.list(FOLDER).some((name) => waitingIn(files, `${FOLDER}/${name}`).length > 0);
}

function rewrite(tx: Transaction, wakes: BacklogEntry[], isWaiting: boolean): void {
  for (const [path, some] of Map.groupBy(wakes, ({ id }) => pathOf(id))) {
    const ids = new Set(some.map(({ id }) => id));
    const rows = [...waitingIn(tx, path).filter(({ id }) => !ids.has(id)), ...(isWaiting ? some : [])];
    rows.sort((one, other) => one.at.localeCompare(other.at));
    if (rows.length > 0) tx.as(NIGHT_PATHS).write(path, jsonLines(rows));
    else tx.as(NIGHT_PATHS).remove(path);
  }
}

export const addToBacklog = (tx: Transaction, wakes: BacklogEntry[]) => rewrite(tx, wakes, true);
export const takeFromBacklog = (tx: Transaction, wakes: BacklogEntry[]) => rewrite(tx, wakes, false);
