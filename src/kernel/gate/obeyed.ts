// What the owner has chosen for an engine or the runtime to obey or run, where that lies inside the home.

import { realpathSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { isInside, lookAt, unlessAbsent } from '../../base/files/files.ts';
import { ExtensionPoint } from '../home/extension-point.ts';
import type { Home } from '../home/home.ts';
import { foldPath } from '../home/places.ts';
import { expandTilde } from '../home/state-folder.ts';

export const INTERPRETER = /^((ba|da|z|k|fi)?sh|node|deno|bun|tsx|python[\d.]*|ruby|perl|php|awk|make)$/;
const SCRIPT = /\.((ba|z)?sh|[cm]?[jt]s|py|rb|pl|php|jar)$/;
/** Data files. A command names these in order to write them, and does not obey them. */
const DATA = /\.(db|sqlite3?|duckdb|csv|tsv|jsonl|ndjson|log)$|(^|\/)working\.md$/;

/** A setting, and the paths in the home, of files or whole folders, that it has obeyed or run. */
export type ObeyedPaths = [source: string, paths: string[]];

/** For a feature whose settings can name files of the home. The gate keeps wakes from changing those. */
export const OBEYED_PATHS = new ExtensionPoint<(home: Home) => ObeyedPaths[]>('listing the files that it runs', {
  isFromAll: true,
});

/**
 * A path as it is spelled and where its links lead, each from the top of the home. Leaves out those that are outside
 * the home.
 */
export function inHome(home: Home, given: string): string[] {
  const full = resolve(home.root, expandTilde(home.runtime, given));
  const real = (path: string) => unlessAbsent(() => realpathSync(path)) ?? path;
  const spellings = new Set([full, resolve(real(dirname(full)), basename(full)), real(full)]);
  return [...spellings].filter((path) => isInside(path, home.root)).map((path) => relative(home.root, path));
}

/** Each word that could be a path, also inside `sh -c "..."` or after `--option=`. */
function wordsOf(command: string[]): string[] {
  const words = command.flatMap((word) => [word, ...word.split(/[\s;&|'"=]+/).filter((part) => part !== word)]);
  return words.filter((word) => word && word.length < 255 && !word.includes('\0'));
}

/** The program and its scripts, whether or not they are there yet. */
export function codeOf(words: string[]): string[] {
  const isScript = (word: string, at: number) =>
    SCRIPT.test(word) || (INTERPRETER.test(basename(words[at - 1] ?? '')) && word.includes('/'));
  return words.filter((word, at) => (at === 0 && word.includes('/')) || isScript(word, at));
}

/** A program's code, with the folder from which it loads more, and the other files that it is given, such as its settings. */
export function usedBy(home: Home, command: string[]): string[] {
  const words = wordsOf(command);
  const code = codeOf(words).flatMap((word) => inHome(home, word));
  const given = words
    .flatMap((word) => inHome(home, word))
    .filter((path) => lookAt(home.path(path))?.isFile() && !DATA.test(path) && home.paths.zoneOf(path) === 'wake');
  const folders = code.map((path) => (path.includes('/') ? dirname(path) : ''));
  return [...code, ...folders, ...given];
}

/** Paths in the home, of files or whole folders, each with what names it. */
function namedPaths(home: Home): [path: string, source: string][] {
  const links = home.paths.instructionNames
    .filter((name) => lookAt(home.path(name))?.isSymbolicLink())
    .map((name): ObeyedPaths => [`the link ${name}`, inHome(home, name)]);
  return [...OBEYED_PATHS.values(home).flatMap((list) => list(home)), ...links].flatMap(([source, paths]) =>
    // A script that is directly in one of the agent's own folders does not make the rest of that folder the owner's.
    paths.filter((path) => !home.paths.isWorkFolder(path)).map((path): [string, string] => [foldPath(path), source]),
  );
}

/**
 * Returns a function that says why only the owner may change a path, if the settings have it obeyed or run. A folder
 * above such a path counts too, so that it cannot be replaced by a link.
 */
export function namedByOwner(home: Home): (path: string) => string | undefined {
  let named: ReturnType<typeof namedPaths> | undefined;
  return (path) => {
    named ??= namedPaths(home);
    const folded = named.length > 0 ? foldPath(path) : '';
    const [, source] = named.find(([place]) => isInside(folded, place) || isInside(place, folded)) ?? [];
    return source && `${source} has this obeyed or run, so only the owner changes it`;
  };
}
