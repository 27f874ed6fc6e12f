// Reading, writing and removing files: a missing file is no error, and a crash leaves no half-written one.

import { spawnSync } from 'node:child_process';
import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, isAbsolute, join, sep } from 'node:path';
import { errorCode } from '../text/refusal.ts';

/** What `read` returns, or undefined if it throws because there is no such file. */
export function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR', 'ELOOP'].includes(errorCode(error) ?? '')) return undefined;
    throw error;
  }
}

/** Many of the files that a command looks for do not exist, and a `stat` is cheaper than an exception. */
const NO_THROW = { throwIfNoEntry: false } as const;

export function readBytes(path: string): Buffer | undefined {
  return unlessAbsent(() => statSync(path, NO_THROW) && readFileSync(path));
}

/** `lstat`, which follows no symbolic link. Undefined if nothing is at the path. */
export function lookAt(path: string): Stats | undefined {
  return unlessAbsent(() => lstatSync(path, NO_THROW));
}

export function listFolder(path: string): string[] {
  return (unlessAbsent(() => statSync(path, NO_THROW) && readdirSync(path)) ?? []).sort();
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** For files that only the runtime writes, and writes whole. */
export function readJson<T>(path: string): T | undefined {
  return parseJson(readBytes(path)?.toString() ?? '') as T | undefined;
}

/** Skips a line that a crash cut short: its write never returned, so nobody was told that it was saved. */
export function readJsonLines<T>(path: string): T[] {
  const lines = readBytes(path)?.toString().split('\n') ?? [];
  return lines.map(parseJson).filter((value) => value !== undefined) as T[];
}

export function jsonLines(rows: object[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join('');
}

interface WriteOptions {
  mode?: number;
  /** Survive a power cut, not only a crash. */
  durable?: boolean;
  /** Where the half-written file lives, when a leftover beside the target would do harm. */
  temporary?: string;
}

/** Replaces a file atomically: readers see the old content or the new, never a part. */
export function writeWhole(path: string, content: string | Buffer, options: WriteOptions = {}): void {
  const temporary = options.temporary ?? `${path}.${process.pid}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(temporary, 'w', options.mode);
  try {
    if (options.mode !== undefined) fchmodSync(fd, options.mode);
    writeFileSync(fd, content);
    if (options.durable) fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
  renameSync(temporary, path);
  if (options.durable) syncToDisk(dirname(path));
}

/** `fsync`. Syncing a folder makes the creation or renaming of the files in it survive a power cut. */
export function syncToDisk(path: string): void {
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } catch (error) {
    // Some file systems cannot sync a folder.
    if (!['EINVAL', 'ENOTSUP'].includes(errorCode(error) ?? '')) throw error;
  } finally {
    closeSync(fd);
  }
}

export function appendJsonLine(path: string, value: unknown, durable = false): void {
  const fd = openSync(path, 'a', 0o600);
  try {
    // The line break comes first, so that a line which a full disk tore cannot spoil the next.
    writeFileSync(fd, `\n${JSON.stringify(value)}`);
    if (durable) fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** Runs `chmod` or `rm`, which unlike Node cope with names that are not UTF-8 and with paths over the length limit. */
function systemTool(...command: string[]): void {
  spawnSync('/bin/sh', ['-c', 'command -p "$@"', 'sh', ...command], { env: {}, stdio: 'ignore' });
}

/** Gives the user back the folders that a wake made unreadable or read-only. Follows no link. */
export function restorePermissions(folder: string): void {
  if (lookAt(folder)?.isDirectory()) systemTool('chmod', '-R', 'u+rwX', folder);
}

export function removeAll(path: string): void {
  if (!lookAt(path)) return;
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    restorePermissions(path);
    systemTool('rm', '-rf', '--', path);
    // Files that this user cannot delete, such as a container's, are moved aside so that the path is free.
    if (lookAt(path)) renameSync(path, join(mkdtempSync(`${path}.stuck-`), 'files'));
  }
}

export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Finds a program as a shell would, without running it. Relative PATH entries are never trusted. */
export function findProgram(name: string, searchPath: string | undefined): string | undefined {
  const folders = (searchPath ?? '').split(delimiter).filter(isAbsolute);
  return (isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name))).find((candidate) => {
    try {
      accessSync(candidate, constants.X_OK);
      return statSync(candidate).isFile();
    } catch {
      return false;
    }
  });
}
