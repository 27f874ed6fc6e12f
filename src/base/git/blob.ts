// A file as git sees it, a mode and bytes, and how to read one from a work tree or write one there.

import { mkdirSync, readFileSync, readlinkSync, renameSync, rmdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isWritable, lookAt, writeWhole } from '../files/files.ts';
import { decodeText } from '../text/text.ts';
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

export function blobText(blob: Blob | undefined): string {
  return blob ? decodeText(blob.bytes) : '';
}

export function sameBlob(one: Blob | undefined, other: Blob | undefined): boolean {
  return one && other ? one.mode === other.mode && one.bytes.equals(other.bytes) : one === other;
}

/** The lines that `after` has and `before` lacks. Empty if `after` is not text. */
export function addedLines(before: Blob | undefined, after: Blob | undefined): string {
  if (!after || after.bytes.includes(0)) return '';
  const old = new Set(before ? decodeText(before.bytes).split('\n') : []);
  return decodeText(after.bytes)
    .split('\n')
    .filter((line) => line.trim() && !old.has(line))
    .join('\n');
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
  return { mode: stats.mode & 0o100 ? MODES.program : MODES.file, bytes: readFileSync(path) };
}

/** Whether no folder above `path` is missing or a symbolic link. A path through a link may lead out of `root`. */
export function isReachable(root: string, path: string): boolean {
  return foldersAbove(path).every((folder) => lookAt(join(root, folder))?.isDirectory());
}

export function blobIn(root: string, path: string): Blob | undefined {
  return isReachable(root, path) ? readBlob(join(root, path)) : undefined;
}

/** Why `path` cannot be written or removed, if it cannot. `isGoing` says which files the same change will delete. */
export function writeObstacle(root: string, path: string, isGoing: (path: string) => boolean): string | undefined {
  let parent = '.';
  for (const folder of foldersAbove(path)) {
    const stats = lookAt(join(root, folder));
    if (stats && !stats.isDirectory() && !isGoing(folder)) return `${folder} is not a folder in the home`;
    if (!stats?.isDirectory()) break;
    parent = folder;
  }
  return isWritable(join(root, parent)) ? undefined : `the folder ${parent} is not writable in the home`;
}

export function writeBlob(path: string, blob: Blob, temporary: string): void {
  rmSync(temporary, { force: true });
  if (blob.mode === MODES.link) {
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(blob.bytes, temporary);
    renameSync(temporary, path);
  } else {
    writeWhole(path, blob.bytes, { temporary, durable: true, ...(blob.mode === MODES.program && { mode: 0o755 }) });
  }
}

/** Removes the folders above `path` that are left empty, as git does. */
export function pruneAbove(root: string, path: string): void {
  try {
    for (const folder of foldersAbove(path).reverse()) rmdirSync(join(root, folder));
  } catch {
    // `rmdir` fails at the first folder that is not empty, which is where to stop.
  }
}

/** `a/b/c` gives `a` and `a/b`. */
export function foldersAbove(path: string): string[] {
  const parts = path.split('/');
  return parts.slice(1).map((_, index) => parts.slice(0, index + 1).join('/'));
}
