import { posix } from 'node:path';
import { type Blob, blobText } from '../../base/git/blob.ts';
import { decodeText, oneLine } from '../../base/text/text.ts';
import type { Rule } from '../../kernel/gate/rules.ts';
import type { Files } from '../../kernel/home/home.ts';
import { isMapping } from '../../kernel/settings/record-types.ts';
import { ownerList, requireList } from './owner-list.ts';

export const FLOORS_FILE = 'floors.yaml';

/**
 * A sentence that must stay, word for word, in a file of the home. The owner lists floors in floors.yaml, and the gate
 * holds any change that loses one.
 */
export interface Floor {
  file: string;
  text: string;
}

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\u3000-\u303f\u30fc\uff00-\uffef]`;
const WRAP_IN_UNSPACED = new RegExp(`(?<=${UNSPACED}) (?=${UNSPACED})`, 'gu');

/** A text without its wrapping, in one Unicode form. Case, punctuation and every word still count. */
export function unwrapped(text: string): string {
  const unquoted = text.normalize('NFC').replace(/\n[ \t]{0,20}(>[ \t]?){1,8}/g, '\n');
  return unquoted.replace(/\s+/g, ' ').replace(WRAP_IN_UNSPACED, '').trim();
}

export function floorFile(given: unknown): string {
  const file = typeof given === 'string' ? posix.normalize(given.trim()) : '';
  if (/^(\/|\.\.?(\/|$)|\.git\/)|\/$/.test(file) || !/[./]/.test(file))
    throw new Error(`\`${oneLine(String(given), 60)}\` is not a file in the home, such as principles.md`);
  return file;
}

function floor(file: unknown, text: unknown): Floor {
  if (typeof text === 'string' && text.trim()) return { file: floorFile(file), text };
  const hint = isMapping(text) ? '; a sentence with a colon needs quotes' : '';
  throw new Error(`each floor of ${floorFile(file)} must be a sentence${hint}`);
}

export const parseFloors = ownerList(FLOORS_FILE, (value) => {
  if (isMapping(value))
    return Object.entries(value).flatMap(([file, texts]) => [texts || []].flat().map((text) => floor(file, text)));
  if (Array.isArray(value) && value.every(isMapping)) return value.map(({ file, text }) => floor(file, text));
  throw new Error('it must name each file, such as `principles.md:`, with a list of sentences under it');
});

export function readFloors(files: Files): Floor[] {
  const hint = 'Carrying on could drop one of your floors, so no wake runs until that is mended.';
  return requireList(parseFloors(files.text(FLOORS_FILE)), hint);
}

export function brokenFloors(files: Files, floors: Floor[]): Floor[] {
  return [...Map.groupBy(floors, ({ file }) => file)].flatMap(([file, own]) => {
    const text = unwrapped(files.text(file) ?? '');
    return own.filter((each) => !text.includes(unwrapped(each.text)));
  });
}

export function describeBreak({ file, text }: Floor): string {
  return `${file} has lost the floor "${oneLine(text, 200)}"`;
}

const textOf = (blob: Blob | undefined) => unwrapped(blobText(blob));

/**
 * The gate rule for floors. A floor that is already broken does not count against a change, or a file could not be
 * repaired a step at a time.
 */
export const keepsFloors: Rule = ({ path, before, after }, home) => {
  if (path === FLOORS_FILE) {
    const { problem } = parseFloors(after && decodeText(after.bytes));
    return problem && `it would stop every wake: ${problem}`;
  }
  const { items, problem } = parseFloors(home.text(FLOORS_FILE));
  if (!items) return home.paths.zoneOf(path) === 'self' ? `its floors cannot be checked: ${problem}` : undefined;
  const own = items.filter(({ file }) => file === path).map(({ text }) => unwrapped(text));
  if (own.length === 0) return undefined;
  const was = textOf(before);
  const is = textOf(after);
  const lost = own.find((text) => was.includes(text) && !is.includes(text));
  return lost && `it breaks the floor "${oneLine(lost, 200)}"`;
};
