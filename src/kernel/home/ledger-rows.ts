// Compares two versions of a day's ledger, row by row.
import { parseJson } from '../../base/files/files.ts';

/** The path of one day's ledger. */
export const DAY_FILE = /^ledger\/\d{4}-\d\d-\d\d\.jsonl$/;

/** As much of a row as it takes to tell it from the others, and to say what it cost. */
interface Row {
  event: string;
  id?: string;
  at?: string;
  usd?: number;
  charged?: { usd?: number };
}

export interface LedgerLine {
  text: string;
  row: Row;
  /** The same in every version of the file, even if the owner has corrected the row's amounts. */
  key: string;
}

function linesOf(text: string): LedgerLine[] {
  const seen = new Map<string, number>();
  return text.split('\n').flatMap((line) => {
    const row = parseJson(line) as Row | undefined;
    if (typeof row?.event !== 'string') return [];
    const name = `${row.event} ${row.id ?? row.at}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return { text: line, row, key: `${name} ${seen.get(name)}` };
  });
}

/** The rows of `earlier` that `later` lacks. */
export function missingRows(earlier: string, later: string): LedgerLine[] {
  const present = new Set(linesOf(later).map(({ key }) => key));
  return linesOf(earlier).filter(({ key }) => !present.has(key));
}

/** Every row of both, each once. Those of `earlier` come first and in their order, so that a wake's start precedes its end. */
export function withAllRows(earlier: string, later: string): string {
  const present = new Map(linesOf(later).map(({ key, text }) => [key, text]));
  const lines = [...linesOf(earlier), ...missingRows(later, earlier)];
  return lines.map(({ key, text }) => `${present.get(key) ?? text}\n`).join('');
}

export function dollarsIn(lines: LedgerLine[]): number {
  return lines.reduce((sum, { row }) => sum + (Number(row.charged?.usd ?? row.usd) || 0), 0);
}
