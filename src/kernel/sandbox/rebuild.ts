import { readdirSync, readlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Place, placeOf, realPaths } from './places.ts';

/** Each entry is a mount, and a start takes longer with every one. */
const MOST_ENTRIES = 500;

function nearestFolder(path: string): string {
  return realPaths([dirname(path)])[0] ?? nearestFolder(dirname(path));
}

function entriesOf(folder: string): Place[] | undefined {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    if (entries.length > MOST_ENTRIES) return undefined;
    return entries.flatMap((entry): Place[] => {
      const path = join(folder, entry.name);
      if (entry.isSymbolicLink()) return [{ path, access: 'link', from: readlinkSync(path) }];
      return entry.isFile() || entry.isDirectory() ? [{ path, access: 'read' }] : [];
    });
  } catch {
    return undefined;
  }
}

/**
 * A mount hides one file, and not its name: it falls away when the owner saves over that file by a rename, and a file
 * that does not exist yet has none. So each folder that holds a hidden name, or would, is replaced by an empty one,
 * into which its other entries are put back.
 */
export function rebuiltAround(hidden: string[], ordered: Place[]): Place[] {
  const taken = new Set(ordered.map(({ path }) => path));
  const folders = new Set([...hidden, ...realPaths(hidden)].map(nearestFolder));
  const rebuilt = [...folders].flatMap((folder) => {
    const around = placeOf(folder, ordered);
    const isPlain = folder !== '/' && !/^\/(dev|proc)(\/|$)/.test(folder) && (!around || around.access === 'read');
    const entries = isPlain && entriesOf(folder);
    return entries ? [{ folder, entries }] : [];
  });
  return [
    ...rebuilt.flatMap(({ entries }) => entries.filter(({ path }) => !taken.has(path))),
    ...rebuilt.map(({ folder }): Place => ({ path: folder, access: 'hide' })),
  ];
}
