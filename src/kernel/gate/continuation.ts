// A file that only grows reaches `limits.file` some day. What is added after that goes on in a numbered file beside it.

import { extname } from 'node:path';
import { lookAt } from '../../base/files/files.ts';
import { type Blob, MODES, textBlob } from '../../base/git/blob.ts';
import type { Home } from '../home/home.ts';
import type { Transaction } from '../home/transaction.ts';
import { asUtf8 } from './encoding.ts';
import { appended, type Change } from './rules.ts';

/** Files of entries or rows, which lose nothing by being cut between two lines. */
const OF_LINES = /\.(md|txt|log|csv|tsv|jsonl|ndjson)$/i;

export function canContinue(home: Home, path: string): boolean {
  const zone = home.paths.zoneOf(path);
  return zone === 'journal' || (zone === 'wake' && OF_LINES.test(path) && !home.paths.isReadWhole(path));
}

/**
 * What a change appends to a file that `canContinue`. Undefined if it does anything else, or adds more than one file
 * can hold.
 */
export function entriesAdded(home: Home, change: Change, limit: number): Buffer | undefined {
  const isText = change.before && change.after?.mode !== MODES.link && canContinue(home, change.path);
  const addition = isText ? appended(change) : undefined;
  return addition?.length && addition.length <= limit ? addition : undefined;
}

/** `journal/log.md` goes on in `journal/log.part-2.md`. */
function partOf(path: string, number: number): string {
  const type = extname(path);
  return `${path.slice(0, path.length - type.length).replace(/\.part-\d+$/, '')}.part-${number}${type}`;
}

export function withAddition(blob: Blob | undefined, addition: Buffer): Blob {
  const { mode, bytes } = blob ?? { mode: MODES.file, bytes: Buffer.alloc(0) };
  const gap = bytes.length > 0 && bytes.at(-1) !== 0x0a ? '\n' : '';
  return { mode, bytes: Buffer.concat([bytes, Buffer.from(gap), addition]) };
}

/**
 * Starts a journal's new entry on a new line. Many editors save no line ending at the end of a file, and `>>` would
 * then run the entry into the owner's last line.
 */
export function onItsOwnLine<Given extends Change>(home: Home, change: Given): Given {
  const isJournal =
    home.paths.zoneOf(change.path) === 'journal' && change.before && change.after?.mode === change.before.mode;
  const addition = isJournal ? appended(change) : undefined;
  if (!addition?.length || /^[\r\n]/.test(addition.toString('latin1', 0, 1))) return change;
  return { ...change, after: withAddition(asUtf8(change.before), addition) };
}

/** The change itself or, if its file is full, the same entries as a change to the file's last part. */
export function continued(tx: Transaction, change: Change): Change {
  const { home } = tx;
  const limit = home.settings['limits.file'];
  const size = change.after?.bytes.length ?? 0;
  // A journal that the owner has taken past the limit is not committed, so the wake saw an older version, or none.
  const isOverfull =
    home.paths.zoneOf(change.path) === 'journal' && (lookAt(home.path(change.path))?.size ?? 0) > limit;
  const seen = isOverfull ? { ...change, before: change.before ?? textBlob('') } : change;
  const addition = (isOverfull || size > limit / 2) && entriesAdded(home, seen, limit);
  if (!addition) return change;
  const own = Number(/\.part-(\d{1,6})(\.[^./]*)?$/.exec(change.path)?.[1] ?? 1);
  let last = own;
  while (tx.blob(partOf(change.path, last + 1))) last++;
  // Once there is a later part, a short entry goes there too, so that the entries stay in order.
  if (last === own && size <= limit && !isOverfull) return change;
  const before = last > own ? tx.blob(partOf(change.path, last)) : undefined;
  const after = withAddition(before, addition);
  return before && before.mode !== MODES.link && after.bytes.length <= limit
    ? { path: partOf(change.path, last), before, after }
    : { path: partOf(change.path, last + 1), before: undefined, after: withAddition(undefined, addition) };
}
