// Files in `.git/selfsame` that only save time. They may be missing or damaged, and whoever reads one checks it.
import { hash } from 'node:crypto';
import { readBytes, writeWhole } from './files.ts';

export function readCache(path: string): string {
  try {
    return readBytes(path)?.toString() ?? '';
  } catch {
    return '';
  }
}

/** The caller must hold a lock that keeps out other writers of this file. Returns whether the file was written. */
export function writeCache(path: string, text: string, { durable = false } = {}): boolean {
  try {
    writeWhole(path, text, { temporary: `${path}.tmp`, durable });
    return true;
  } catch {
    // A full disk only makes the next start slower.
    return false;
  }
}

/**
 * A cache entry, as `HASH JSON`. `basis` identifies the inputs from which the JSON was computed. The hash covers both,
 * so one comparison detects a damaged entry and a stale one.
 */
export function sealed(basis: string, json: string): string {
  return `${hash('sha1', basis + json)} ${json}`;
}

/** The JSON of an entry that `sealed` made, unless the entry is damaged or was made for another `basis`. */
export function unsealed(basis: string, text: string): string | undefined {
  const json = text.slice(text.indexOf(' ') + 1);
  return text === sealed(basis, json) ? json : undefined;
}
