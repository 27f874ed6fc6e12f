// Where a home's backups are.
import { basename, join } from 'node:path';
import { listFolder, lookAt } from '../../base/files/files.ts';
import type { Home } from './home.ts';
import { expandTilde } from './state-folder.ts';

export function folderOf(home: Home): string {
  const chosen = home.settings['backup.folder'];
  return chosen ? expandTilde(home.runtime, chosen) : home.state('backups');
}

/** Several homes may share a folder, and each must prune only its own. */
export const prefixOf = (home: Home) => `selfsame-${basename(home.state())}-`;

/** This home's, last made first. That goes by the number in the name, since a wrong clock spoils both its date and its file's. */
export function bundlesIn(home: Home, folder: string): { path: string; serial: number }[] {
  return listFolder(folder)
    .filter((name) => name.startsWith(prefixOf(home)) && name.endsWith('.bundle'))
    .map((name) => {
      const path = join(folder, name);
      const time = lookAt(path)?.mtimeMs ?? 0;
      return { path, serial: Number(/-no(\d+)-/.exec(name)?.[1] ?? 0), time: time > Date.now() ? 0 : time };
    })
    .sort((one, other) => other.serial - one.serial || other.time - one.time);
}
