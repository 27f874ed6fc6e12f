// The keeper's record of what it has taken. A note's row is committed with its effect, which is what makes it arrive once.

import { jsonLines, parseJson } from '../../base/files/files.ts';
import { dateOf } from '../../kernel/budget/ledger.ts';
import type { Files } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import type { Receipt } from './note.ts';

const FOLDER = 'ledger/banked';
const SET_ASIDE = `${FOLDER}/set-aside.jsonl`;
const SET_ASIDE_KEPT = 200;

export type Taken = Receipt & { from: string; at: string };

/** A file that is not known to be its sender's. It gets no receipt, so the real note of that name can still come. */
export interface SetAside {
  from: string;
  file: string;
  why: string;
  /** Its content, as git names it. */
  blob: string;
}

const rowsIn = <Row>(files: Files, path: string) =>
  (files.text(path) ?? '').split('\n').flatMap((line) => (parseJson(line) as Row | null | undefined) ?? []);

export function takenReader(files: Files): (id: string) => Taken | undefined {
  const days = new Map<string, Map<string, Taken>>();
  return (id) => {
    const date = dateOf(id);
    if (!days.has(date))
      days.set(date, new Map(rowsIn<Taken>(files, `${FOLDER}/${date}.jsonl`).map((row) => [row.id, row])));
    return days.get(date)?.get(id);
  };
}

export function recordTaken(tx: Transaction, rows: Taken[]): void {
  for (const [date, some] of Map.groupBy(rows, ({ id }) => dateOf(id)))
    tx.append(`${FOLDER}/${date}.jsonl`, jsonLines(some));
}

export function notYetNamed(files: Files, found: SetAside[]): SetAside[] {
  const known = rowsIn<SetAside>(files, SET_ASIDE);
  return found.filter(({ from, blob }) => !known.some((row) => row.from === from && row.blob === blob));
}

export function recordSetAside(tx: Transaction, found: SetAside[]): void {
  const rows = notYetNamed(tx, found).map((row) => ({ date: tx.home.today(), ...row }));
  if (rows.length > 0)
    tx.write(SET_ASIDE, jsonLines([...rowsIn<SetAside>(tx, SET_ASIDE), ...rows].slice(-SET_ASIDE_KEPT)));
}

export const describeSetAside = ({ from, file, why }: Omit<SetAside, 'blob'>) =>
  `Set aside: ${file}, from ${from}: ${why}.`;
