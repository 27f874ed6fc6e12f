import { chmodSync, mkdirSync, readFileSync, readlinkSync, renameSync, rmdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lookAt, writeWhole } from './files.ts';
import { blobId } from './git.ts';

/** Git's three kinds of file: plain, executable and symbolic link. */
export const MODES = { file: '100644', program: '100755', link: '120000' } as const;
export type Mode = (typeof MODES)[keyof typeof MODES];

/** What git stores for one path. A link's bytes are its target. */
export interface Blob {
  mode: Mode;
  bytes: Buffer;
}

export function textBlob(text: string): Blob {
  return { mode: MODES.file, bytes: Buffer.from(text) };
}

export function sameBlob(one: Blob | undefined, other: Blob | undefined): boolean {
  return one && other ? one.mode === other.mode && one.bytes.equals(other.bytes) : one === other;
}

/** `MODE ID`, as git lists it, or null for no file. */
export function fingerprint(blob: Blob | undefined): string | null {
  return blob ? `${blob.mode} ${blobId(blob.bytes)}` : null;
}

/** Never follows a link. A folder, pipe or socket is no file to git. */
export function readBlob(path: string): Blob | undefined {
  const stats = lookAt(path);
  if (stats?.isSymbolicLink()) return { mode: MODES.link, bytes: readlinkSync(path, 'buffer') };
  if (!stats?.isFile()) return undefined;
  if (!(stats.mode & 0o400)) chmodSync(path, stats.mode | 0o400);
  return { mode: stats.mode & 0o100 ? MODES.program : MODES.file, bytes: readFileSync(path) };
}

export function writeBlob(path: string, blob: Blob, temporary: string): void {
  rmSync(temporary, { force: true });
  if (blob.mode === MODES.link) {
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(blob.bytes, temporary);
    renameSync(temporary, path);
  } else {
    writeWhole(path, blob.bytes, { temporary, ...(blob.mode === MODES.program && { mode: 0o755 }) });
  }
}

/** Removes the folders above `path` that are left empty, as git does. */
export function pruneAbove(root: string, path: string): void {
  try {
    for (const folder of foldersAbove(path).reverse()) rmdirSync(join(root, folder));
  } catch {
    // The first folder that still holds something ends the climb.
  }
}

/** `a/b/c` gives `a` and `a/b`. */
export function foldersAbove(path: string): string[] {
  const parts = path.split('/');
  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join('/'));
}
