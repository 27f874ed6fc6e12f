// What the owner has chosen for an engine or the runtime to obey or run, where that lies inside the home.
import { realpathSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { isInside, lookAt, unlessAbsent } from '../../base/files/files.ts';
import type { Home } from '../home/home.ts';
import { expandTilde } from '../home/state-folder.ts';
import { foldPath, INSTRUCTION_NAMES, zoneOf } from './zones.ts';

export const INTERPRETER = /^((ba|da|z|k|fi)?sh|node|deno|bun|tsx|python[\d.]*|ruby|perl|php|awk|make)$/;
const SCRIPT = /\.((ba|z)?sh|[cm]?[jt]s|py|rb|pl|php|jar)$/;
/** A command names these in order to write them. */
const DATA = /\.(db|sqlite3?|duckdb|csv|tsv|jsonl|ndjson|log)$|(^|\/)working\.md$/;
/** The agent's own folders. A script that is directly in one of these does not make the rest of it the owner's. */
const SHARED_FOLDER = /^(|bin|creations|journal|psyche|memory(\/[^/]+)?)$/;

/** As it is spelled and where its links lead, each from the top of the home. Nothing, if it is outside. */
function inHome(home: Home, given: string): string[] {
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
function codeOf(words: string[]): string[] {
  const isScript = (word: string, at: number) =>
    SCRIPT.test(word) || (INTERPRETER.test(basename(words[at - 1] ?? '')) && word.includes('/'));
  return words.filter((word, at) => (at === 0 && word.includes('/')) || isScript(word, at));
}

/** A program's code, with the folder from which it loads more, and the other files that it is given, such as its settings. */
function usedBy(home: Home, command: string[]): string[] {
  const words = wordsOf(command);
  const code = codeOf(words).flatMap((word) => inHome(home, word));
  const given = words
    .flatMap((word) => inHome(home, word))
    .filter((path) => lookAt(home.path(path))?.isFile() && !DATA.test(path) && zoneOf(path) === 'wake');
  const folders = code.map((path) => (path.includes('/') ? dirname(path) : ''));
  return [...code, ...folders, ...given];
}

/** The night may well test the agent's own tools and works, which stay the agent's. */
function testScripts(home: Home, command: string): string[] {
  return codeOf(command.split(/[\s;&|'"]+/).filter((word) => word.length < 255))
    .flatMap((word) => inHome(home, word))
    .filter((path) => lookAt(home.path(path)) && !/^(bin|creations)\//.test(path));
}

/** Paths in the home, of files or whole folders, each with what names it. */
function namedPaths(home: Home): [path: string, source: string][] {
  const { settings } = home;
  const from = (source: string, paths: string[]) =>
    paths.filter((path) => !SHARED_FOLDER.test(path)).map((path): [string, string] => [foldPath(path), source]);
  const skills = settings['tools.skills'].flatMap((folder) => [folder, `${folder}/SKILL.md`]);
  const links = INSTRUCTION_NAMES.filter((name) => lookAt(home.path(name))?.isSymbolicLink());
  return [
    from(
      'tools.skills',
      skills.flatMap((path) => inHome(home, path)),
    ),
    from('engine.command', usedBy(home, settings['engine.command'])),
    ...[...settings.engines].map(([name, { command }]) => from(`engines.${name}`, usedBy(home, command))),
    ...[...settings['tools.mcp']].map(([name, { command, args, env }]) =>
      from(`tools.mcp.${name}`, usedBy(home, [...command, ...args, ...Object.values(env)])),
    ),
    ...settings['night.tests'].map((command) => from('night.tests', testScripts(home, command))),
    ...links.map((name) => from(`the link ${name}`, inHome(home, name))),
  ].flat();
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
