// Finds a wake's commit in git history, and classifies the files that it changed.

import type { Difference } from '../../base/git/repository.ts';
import { HOUR, SECOND } from '../../base/text/quantity.ts';
import type { Home } from '../home/home.ts';

/** The trailer that marks the commit in which a wake landed. */
export function wakeTrailer(id: string): string {
  return `Wake: ${id}`;
}

/** The commit in which a wake landed. Given `endedAt`, git passes over the later commits without reading them. */
export async function landingCommit(home: Home, id: string, endedAt?: string): Promise<string | undefined> {
  const find = async (...limits: string[]) =>
    (await home.repository.commits('-n', '1', ...limits, `--grep=^${wakeTrailer(id)}$`, 'HEAD', '--'))[0];
  return (endedAt && (await find(`--min-age=${Math.floor((Date.parse(endedAt) + HOUR) / SECOND)}`))) || find();
}

/** Whether a change to this path is real work: not a runtime record, nor the working state that every wake rewrites. */
export function isWork(home: Home, path: string): boolean {
  return home.paths.zoneOf(path) !== 'record' && path !== 'working.md';
}

export function verbOf({ before, after }: Difference): 'added' | 'changed' | 'deleted' {
  return !before ? 'added' : after ? 'changed' : 'deleted';
}
