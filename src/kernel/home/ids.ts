// Short random ids for records, such as `T-1a2b3c`.
import { randomHex, type System } from '../../base/system/system.ts';
import type { Files } from './home.ts';

type Dice = Pick<System, 'random'>;

/** The ids that this process has given out. A wake's requests and a transaction's writes are not in the home yet. */
const issued = new WeakMap<Dice, Set<string>>();

/**
 * A new id: `prefix` and some hex digits. If the random number is taken, the search counts up from there, so it ends
 * even with a source that always gives the same number.
 */
export function newId(dice: Dice, prefix: string, isTaken: (id: string) => boolean, digits = 6): string {
  const given = issued.get(dice) ?? new Set();
  issued.set(dice, given);
  for (let number = Number.parseInt(randomHex(dice, digits), 16); ; number = (number + 1) % 16 ** digits) {
    const id = prefix + number.toString(16).padStart(digits, '0');
    if (given.has(id) || isTaken(id)) continue;
    given.add(id);
    return id;
  }
}

/** Whether a file directly in one of these folders is named for the id, or mentions it. */
export function isMentioned(files: Files, folders: string[], id: string): boolean {
  return folders.some((folder) =>
    files.list(folder).some((name) => name.startsWith(id) || files.text(`${folder}/${name}`)?.includes(id)),
  );
}
