// Files in `.git/selfsame` that only save time. They may be missing or damaged, and whoever reads one checks it.
import { readBytes, writeWhole } from './files.ts';

export function readCache(path: string): string {
  try {
    return readBytes(path)?.toString() ?? '';
  } catch {
    return '';
  }
}

/** The caller holds a lock that any other writer of this file would. */
export function writeCache(path: string, text: string): void {
  try {
    writeWhole(path, text, { temporary: `${path}.tmp` });
  } catch {
    // A full disk only makes the next start slower.
  }
}
