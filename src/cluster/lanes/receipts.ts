// The keeper's record of the notes that it has taken. A note's row is committed together with its effect, so each note
// takes effect once.

import { jsonLines, parseJson } from '../../base/files/files.ts';
import { dateOf } from '../../kernel/budget/ledger.ts';
import type { Files } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import type { Receipt } from './note.ts';
import { LANE_PATHS } from './paths.ts';

const FOLDER = 'ledger/banked';
const SET_ASIDE = `${FOLDER}/set-aside.jsonl`;
const SET_ASIDE_KEPT = 200;

/** The record of one note that was taken: its receipt, its sender and the time. */
export type TakenNote = Receipt & { from: string; at: string };

/**
 * A file in a lane that could not be verified as its sender's. Such a file gets no receipt, so a genuine note of that
 * name can still arrive.
 */
export interface SetAside {
  from: string;
  file: string;
  why: string;
  /** The git id of the file's content. */
  blob: string;
}

const rowsIn = <Row>(files: Files, path: string) =>
  (files.text(path) ?? '').split('\n').flatMap((line) => (parseJson(line) as Row | null | undefined) ?? []);

export function takenReader(files: Files): (id: string) => TakenNote | undefined {
  const days = new Map<string, Map<string, TakenNote>>();
  return (id) => {
    const date = dateOf(id);
    if (!days.has(date))
      days.set(date, new Map(rowsIn<TakenNote>(files, `${FOLDER}/${date}.jsonl`).map((row) => [row.id, row])));
    return days.get(date)?.get(id);
  };
}

export function recordTaken(tx: Transaction, rows: TakenNote[]): void {
  for (const [date, some] of Map.groupBy(rows, ({ id }) => dateOf(id)))
    tx.as(LANE_PATHS).append(`${FOLDER}/${date}.jsonl`, jsonLines(some));
}

export function notYetReported(files: Files, found: SetAside[]): SetAside[] {
  const known = rowsIn<SetAside>(files, SET_ASIDE);
  return found.filter(({ from, blob }) => !known.some((row) => row.from === from && row.blob === blob));
}

export function recordSetAside(tx: Transaction, found: SetAside[]): void {
  const rows = notYetReported(tx, found).map((row) => ({ date: tx.home.today(), ...row }));
  if (rows.length > 0)
    tx.as(LANE_PATHS).write(SET_ASIDE, jsonLines([...rowsIn<SetAside>(tx, SET_ASIDE), ...rows].slice(-SET_ASIDE_KEPT)));
}

export const describeSetAside = ({ from, file, why }: Omit<SetAside, 'blob'>) =>
  `Set aside: ${file}, from ${from}: ${why}.`;
