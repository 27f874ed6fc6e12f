// The files that git reads to fetch from an origin on this machine. A wake is shown only these, since the rest may hold
// the owner's secrets, such as a remote's URL with a token in it.

import { join, resolve } from 'node:path';
import { lookAt, readBytes } from '../../base/files/files.ts';
import type { Home } from '../../kernel/home/home.ts';
import { isInAny, realPaths } from '../../kernel/sandbox/places.ts';
import { writableFolders } from '../../kernel/sandbox/policy.ts';
import { isBare } from './clones.ts';

const HISTORY = ['HEAD', 'commondir', 'objects', 'refs', 'packed-refs', 'reftable', 'shallow'];
/** With one of these settings, git cannot read the history without `config`. */
const UNUSUAL_FORMAT = /^\s*(objectformat|refstorage)\s*=/im;

function textOf(file: string): string {
  return (lookAt(file)?.isFile() && readBytes(file)?.toString()) || '';
}

/** The folders that one of git's pointer files names, one a line. None, if a wake could have written the file. */
function namedBy(home: Home, file: string, base: string): string[] {
  const lines = textOf(file).split(/\r?\n/).filter(Boolean);
  if (lines.length === 0 || realPaths([file]).some((real) => isInAny(real, writableFolders(home)))) return [];
  return lines.map((line) => resolve(base, line.replace(/^gitdir: /, '')));
}

/**
 * The paths that a fetch from `origin` reads. A worktree or a submodule keeps its history elsewhere, and a clone may
 * borrow another's objects.
 */
export function fetchedFrom(home: Home, origin: string): string[] {
  if (isBare(origin)) return [origin];
  const entry = origin.endsWith('/.git') ? origin : join(origin, '.git');
  const isPointer = Boolean(lookAt(entry)?.isFile());
  const own = isPointer ? namedBy(home, entry, join(entry, '..')) : [entry];
  const folders = own.flatMap((folder) => [folder, ...namedBy(home, join(folder, 'commondir'), folder)]);
  return [
    ...(isPointer ? [entry] : []),
    ...folders.flatMap((folder) => [
      ...HISTORY.map((part) => join(folder, part)),
      ...[join(folder, 'config')].filter((config) => UNUSUAL_FORMAT.test(textOf(config))),
      ...namedBy(home, join(folder, 'objects/info/alternates'), join(folder, 'objects')),
    ]),
  ];
}
