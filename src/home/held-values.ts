import { createHash, randomBytes } from 'node:crypto';
import { readJson, writeWhole } from './files.ts';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL/i;
const SHORTEST_VALUE = 8;

/**
 * The values in `env` that must reach no git object, each with its name: those that are `passed` on, and those whose
 * names say that they are secret. Paths and plain addresses are neither.
 */
export function heldValues(env: Record<string, string | undefined>, passed: string[]): Map<string, string> {
  const values = new Map<string, string>();
  for (const [name, value = ''] of Object.entries(env)) {
    const secretName = SECRET_NAME.test(name);
    if (value.length < SHORTEST_VALUE || !(secretName || passed.includes(name))) continue;
    const isPlace = /^\/[\w.@ -]+(\/[\w.@ -]*)+$|^https?:\/\/[\w.:-]+(\/[\w./-]{0,12})?$/.test(value);
    // A value such as `production` would otherwise be censored in every note.
    const isWord = !(secretName && passed.includes(name)) && /^([a-z]{1,15}|\d{1,12})$/i.test(value);
    if (!isPlace && !isWord) values.set(value, name);
  }
  return values;
}

/**
 * Enough to recognise a value without storing it. The process that lands a crashed wake, or applies a held change,
 * may not have the environment that the wake was given.
 */
export interface ValueMark {
  name: string;
  start: string;
  length: number;
  salt: string;
  hash: string;
}

const MARKS_KEPT = 100;

function hashOf(salt: string, value: string): string {
  return createHash('sha256').update(salt).update(value).digest('hex');
}

/** Where the marked value starts in `text`. */
export function findMarked(text: string, { start, length, salt, hash }: ValueMark): number[] {
  const found: number[] = [];
  for (let at = text.indexOf(start); at >= 0; at = text.indexOf(start, at + 1)) {
    if (hashOf(salt, text.slice(at, at + length)) === hash) found.push(at);
  }
  return found;
}

export function readMarks(path: string | undefined): ValueMark[] {
  return (path && readJson<ValueMark[]>(path)) || [];
}

export function markValues(path: string, values: Map<string, string>): void {
  const marks = readMarks(path);
  const fresh = [...values]
    .filter(([value]) => !marks.some(({ salt, hash }) => hashOf(salt, value) === hash))
    .map(([value, name]) => {
      const salt = randomBytes(8).toString('hex');
      return { name, start: value.slice(0, 3), length: value.length, salt, hash: hashOf(salt, value) };
    });
  if (fresh.length === 0) return;
  writeWhole(path, JSON.stringify([...marks, ...fresh].slice(-MARKS_KEPT)), { mode: 0o600, durable: true });
}
