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

/** The caller holds a lock that any other writer of this file would. Returns whether it was written. */
export function writeCache(path: string, text: string, { durable = false } = {}): boolean {
  try {
    writeWhole(path, text, { temporary: `${path}.tmp`, durable });
    return true;
  } catch {
    // A full disk only makes the next start slower.
    return false;
  }
}

/** `SEAL JSON`. The seal covers the JSON and what it was worked out from, so one comparison finds both damage and a change. */
export function sealed(basis: string, json: string): string {
  return `${hash('sha1', basis + json)} ${json}`;
}

/** The JSON, if it is whole and was sealed on this basis. */
export function unsealed(basis: string, text: string): string | undefined {
  const json = text.slice(text.indexOf(' ') + 1);
  return text === sealed(basis, json) ? json : undefined;
}
