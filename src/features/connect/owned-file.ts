// Changes one of the owner's files, and changes it back. No copy of the file is kept, since such files hold keys.
import { createHash } from 'node:crypto';
import { existsSync, readlinkSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isWritable, listFolder, lookAt, readBytes, writeWhole } from '../../base/files/files.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { realPaths } from '../../kernel/sandbox/places.ts';
import type { Addition, Found } from './additions.ts';

/**
 * How to undo one `Addition` to a file. `planAddition` makes a reversal, the `Connection` stores it, and `revert`
 * applies it.
 */
export interface Reversal {
  path: string;
  /** The file and the folders above it that did not exist, innermost first. */
  created: string[];
  /** While the file still has this hash, putting `old` in place of the part `from`..`to` gives back every byte. */
  patch: { hash: string; from: number; to: number; old: string };
  found?: Found;
}

const hashOf = (text: string) => createHash('sha256').update(text).digest('hex');

export function readOwned(path: string): string {
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error('it is not a file');
  const bytes = readBytes(path) ?? Buffer.alloc(0);
  const text = bytes.toString();
  if (!Buffer.from(text).equals(bytes) || text.includes('\0')) throw new Error('it is not UTF-8 text');
  return text;
}

/** The file that a symbolic link points to, so that a link into the owner's dotfiles stays a link. */
function targetOf(path: string): string {
  return realPaths([path])[0] ?? (lookAt(path)?.isSymbolicLink() ? resolve(dirname(path), readlinkSync(path)) : path);
}

/** Throws if the file is read-only. The owner means that, even where the folder would let the file be replaced. */
export function requireWritable(path: string): void {
  let folder = dirname(targetOf(path));
  while (!existsSync(folder)) folder = dirname(folder);
  if (!((lookAt(targetOf(path))?.mode ?? 0o200) & 0o200) || !isWritable(folder)) throw new Error('it is read-only');
}

export function writeOwned(path: string, text: string): void {
  const target = targetOf(path);
  requireWritable(path);
  writeWhole(target, text, { mode: (lookAt(target)?.mode ?? 0o600) & 0o7777, durable: true });
}

/** Runs `work`, and turns any error into a refusal that names the file. */
export function inFile<T>(path: string, hint: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    // A parser's message goes on to quote the file, which may hold a key, so that part is cut off.
    const cause = oneLine(explain(error).replace(/\n[\s\S]*|, (\.\.\.)?"[\s\S]*/, ''), 200);
    throw new Refusal(`${path} cannot be changed: ${cause.replace(/\.$/, '')}.`, hint);
  }
}

function patchBetween(before: string, after: string): Reversal['patch'] {
  let from = 0;
  let tail = 0;
  while (from < before.length && before[from] === after[from]) from++;
  while (tail < Math.min(before.length, after.length) - from && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { hash: hashOf(after), from, to: after.length - tail, old: before.slice(from, before.length - tail) };
}

function reverted(current: string, { patch, found }: Partial<Reversal>, addition: Addition): string {
  if (patch?.hash !== hashOf(current)) return addition.remove(current, found);
  return current.slice(0, patch.from) + patch.old + current.slice(patch.to);
}

/**
 * The file's new text and how to undo it. Writes nothing. `earlier` undoes a former addition that this one replaces.
 */
export function planAddition(
  path: string,
  addition: Addition,
  earlier?: Reversal,
): { text: string; reversal: Reversal } {
  const current = readOwned(path);
  const before = earlier ? reverted(current, earlier, addition) : (addition.clean?.(current) ?? current);
  const text = addition.add(before);
  const created: string[] = [];
  for (let each = targetOf(path); !existsSync(each); each = dirname(each)) created.push(each);
  if (earlier && created.length === 0) created.push(...earlier.created);
  return { text, reversal: { path, created, patch: patchBetween(before, text), found: addition.survey?.(before) } };
}

/** Takes an addition out, and returns whether there was one. What the owner or the client has changed since stays. */
export function revert(reversal: Partial<Reversal> & { path: string }, addition: Addition): boolean {
  const { path, created = [] } = reversal;
  const current = readOwned(path);
  const text = reverted(current, reversal, addition);
  const [file, ...folders] = created;
  if (file && !lookAt(file)?.isSymbolicLink() && /^\s*(\{\s*\})?\s*$/.test(text)) rmSync(file, { force: true });
  else if (text !== current) writeOwned(path, text);
  for (const folder of folders) if (existsSync(folder) && listFolder(folder).length === 0) rmdirSync(folder);
  return text !== current;
}
