// The order in which records were written. A setback is a moment at which the clock went back, and dates give the order
// only between two of those. `setbacks.ts` finds and records them.

import * as v from 'valibot';
import { parseJson } from '../../base/files/files.ts';
import { dictionary, finiteNumber, readShape } from '../../base/files/shapes.ts';
import { byteLength } from '../../base/text/text.ts';
import type { Files } from './home.ts';

export const SETBACKS_FILE = 'ledger/setbacks.jsonl';
/** A file of one day's records, in any folder. */
export const DATED_FILE = /(?<![^/])(\d{4}-\d\d-\d\d)\.(?:md|jsonl)$/;

const setback = v.object({
  /** The last commit before the clock went back. */
  commit: v.string(),
  /** Until the next setback, nothing was written to the file of an earlier day than this. */
  date: v.string(),
  /**
   * The size of each record file at that commit. Leaves out the files of earlier days, and sizes that an earlier
   * setback gives.
   */
  sizes: dictionary(finiteNumber),
});

export type Setback = v.InferOutput<typeof setback>;

let parsed = { text: '', setbacks: [] as Setback[] };

/** Oldest first. Most homes have none. */
export function readSetbacks(files: Files): Setback[] {
  const text = files.text(SETBACKS_FILE) ?? '';
  if (text !== parsed.text)
    parsed = { text, setbacks: text.split('\n').flatMap((line) => readShape(setback, parseJson(line)) ?? []) };
  return parsed.setbacks;
}

/** The bytes of a file that were written in one era. The first era is 0, and each setback begins the next. */
interface Stretch {
  path: string;
  era: number;
  start: number;
  end: number;
}

function stretchesOf(setbacks: Setback[], path: string): Stretch[] {
  const day = DATED_FILE.exec(path)?.[1];
  const stretches: Stretch[] = [];
  let era = 0;
  let start = 0;
  for (const [index, { date, sizes }] of setbacks.entries()) {
    if (day && day < date) continue;
    const end = Math.max(start, sizes[path] ?? 0);
    if (end > start) stretches.push({ path, era, start, end });
    era = index + 1;
    start = end;
  }
  return [...stretches, { path, era, start, end: Number.POSITIVE_INFINITY }];
}

/** The records in a folder of one file a day, last written first. It reads no further back than the caller does. */
export function* recordsBackwards<T>(
  files: Files,
  folder: string,
  parse: (text: string) => T[],
  isWanted: (date: string) => boolean = () => true,
): Generator<T> {
  const setbacks = readSetbacks(files);
  const stretches = files
    .list(folder)
    .filter((name) => DATED_FILE.test(name) && isWanted(name.slice(0, 10)))
    .flatMap((name) => stretchesOf(setbacks, `${folder}/${name}`))
    .sort((one, other) => one.era - other.era);
  for (const { path, start, end } of stretches.reverse()) {
    const text = files.text(path) ?? '';
    // Records are picked by their number, so a hand edit that shifts the bytes can misplace a record but never cut one.
    const countBefore = (bytes: number) => parse(Buffer.from(text).toString('utf8', 0, bytes)).length;
    const first = start === 0 ? 0 : countBefore(start);
    const last = Number.isFinite(end) ? countBefore(end) : undefined;
    yield* parse(text).slice(first, last).reverse();
  }
}

/** Where a record is stored: in a file of its own, or in a day's file at the first mention of `mark`. */
export interface RecordLocation {
  path: string;
  mark?: string;
}

/** Sorts records into the order in which they were written. */
export function inWrittenOrder<T extends { at: string }>(
  files: Files,
  records: T[],
  placeOf: (record: T) => RecordLocation,
): T[] {
  const setbacks = readSetbacks(files);
  const eraOf = ({ path, mark }: RecordLocation) => {
    const stretches = stretchesOf(setbacks, path);
    const text = mark && stretches.length > 1 ? (files.text(path) ?? '') : '';
    const offset = byteLength(text.slice(0, Math.max(0, text.indexOf(mark ?? ''))));
    return stretches.find(({ end }) => offset < end)?.era ?? 0;
  };
  return records
    .map((record) => ({ record, era: setbacks.length > 0 ? eraOf(placeOf(record)) : 0 }))
    .sort((one, other) => one.era - other.era || one.record.at.localeCompare(other.record.at))
    .map(({ record }) => record);
}
