import { existsSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { isInside, lookAt } from '../../base/files/files.ts';

/** A file or folder, and what a sandboxed program may do there. */
export interface Place {
  path: string;
  access: 'read' | 'write' | 'hide' | 'link';
  /** What appears at `path`, if it is not the real thing, or a link's target. Only bubblewrap can do this. */
  from?: string;
}

/** The paths that exist, with their links resolved. */
export function realPaths(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync.native(path)))];
}

export function places(access: Place['access'], paths: string[]): Place[] {
  return realPaths(paths).map((path) => ({ path, access }));
}

/** Sorts places from the outermost to the deepest. Of two for one path, the later wins. */
export function inDepthOrder(all: Place[]): Place[] {
  const byPath = new Map(all.map((place) => [place.path, place]));
  return [...byPath.values()].sort((one, other) => one.path.length - other.path.length);
}

/** The place that decides for a path: the deepest that holds it. */
export function placeOf(path: string, ordered: Place[]): Place | undefined {
  return ordered.findLast((place) => isInside(path, place.path));
}

export function isHidden(path: string, ordered: Place[]): boolean {
  return placeOf(path, ordered)?.access === 'hide';
}

export function isInAny(path: string, folders: string[]): boolean {
  return folders.some((folder) => isInside(path, folder));
}

/** Every link on the way to a path, which must exist. */
export function linksOnTheWay(path: string): Place[] {
  if (dirname(path) === path) return [];
  const earlier = linksOnTheWay(dirname(path));
  if (!lookAt(path.replace(/\/+$/, ''))?.isSymbolicLink()) return earlier;
  const parent = realpathSync.native(dirname(path));
  const link = join(parent, path.slice(dirname(path).length)).replace(/\/+$/, '');
  const from = readlinkSync(link);
  return [
    ...earlier,
    { path: link, access: 'link', from },
    ...linksOnTheWay(isAbsolute(from) ? from : `${parent}/${from}`),
  ];
}

/** Leaves out what changes nothing: a hidden place in a hidden folder, and a link that is in sight already. */
export function withoutRedundant(ordered: Place[]): Place[] {
  const kept: Place[] = [];
  for (const place of ordered) {
    const isInHidden = isHidden(place.path, kept);
    const isIdle = place.access === 'hide' ? isInHidden : place.access === 'link' && !isInHidden;
    if (!isIdle) kept.push(place);
  }
  return kept;
}
