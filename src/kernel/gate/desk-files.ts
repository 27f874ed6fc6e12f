// Reads and writes files on a desk while a wake may be running there, without following any link that the wake has
// made.
import {
  closeSync,
  constants,
  fstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { lookAt } from '../../base/files/files.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';

/**
 * The runtime is outside the sandbox, and a running wake can swap any folder on its desk for a link between a check and
 * a use. The current folder cannot be swapped, so each step enters one and then asks where it really is.
 */
function inFolder<T>(root: string, folder: string, shouldMake: boolean, work: () => T): T {
  const here = process.cwd();
  let expected = realpathSync.native(root);
  try {
    process.chdir(expected);
    for (const name of folder.split('/').filter((step) => step !== '.')) {
      if (shouldMake && !lookAt(name)) mkdirSync(name);
      if (lookAt(name)?.isDirectory()) process.chdir(name);
      expected = join(expected, name);
      if (process.cwd() !== expected) throw new Refusal(`${oneLine(folder)} is not a real folder on the desk.`);
    }
    return work();
  } finally {
    process.chdir(lookAt(here) ? here : '/');
  }
}

/** Undefined for anything but a plain file within the limit. */
export function readFromDesk(root: string, path: string, limit: number): Buffer | undefined {
  try {
    return inFolder(root, dirname(path), false, () => {
      const file = openSync(basename(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      try {
        const stats = fstatSync(file);
        return stats.isFile() && stats.size <= limit ? readFileSync(file) : undefined;
      } finally {
        closeSync(file);
      }
    });
  } catch {
    return undefined;
  }
}

/** Undefined text deletes. */
export function writeToDesk(root: string, path: string, text: string | Buffer | undefined, isProgram = false): void {
  inFolder(root, dirname(path), true, () => {
    const temporary = `.writing-${process.pid}`;
    rmSync(text === undefined ? basename(path) : temporary, { force: true });
    if (text === undefined) return;
    writeFileSync(temporary, text, { flag: 'wx', mode: isProgram ? 0o777 : 0o666 });
    renameSync(temporary, basename(path));
  });
}
