// Where a home's backups are.
import { basename, join } from 'node:path';
import { listFolder, lookAt } from '../../base/files/files.ts';
import type { Home } from './home.ts';
import { expandTilde } from './state-folder.ts';

export function backupFolder(home: Home): string {
  const chosen = home.settings['backup.folder'];
  return chosen ? expandTilde(home.runtime, chosen) : home.state('backups');
}

/** The start of the name of each of this home's backups. Homes may share a folder, and each prunes only its own. */
export const backupPrefix = (home: Home) => `selfsame-${basename(home.state())}-`;

/**
 * This home's backups, newest first. The serial number in the name decides the order, since a wrong clock spoils both
 * the date in the name and the file's time.
 */
export function listBackups(home: Home, folder: string): { path: string; serial: number }[] {
  return listFolder(folder)
    .filter((name) => name.startsWith(backupPrefix(home)) && name.endsWith('.bundle'))
    .map((name) => {
      const path = join(folder, name);
      const time = lookAt(path)?.mtimeMs ?? 0;
      return { path, serial: Number(/-no(\d+)-/.exec(name)?.[1] ?? 0), time: time > Date.now() ? 0 : time };
    })
    .sort((one, other) => other.serial - one.serial || other.time - one.time);
}
