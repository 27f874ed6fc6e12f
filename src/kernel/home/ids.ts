import { randomHex, type System } from '../../base/system/system.ts';
import type { Files } from './home.ts';

type Dice = Pick<System, 'random'>;

/** What this process has given out. A wake's requests and a transaction's writes are not in the home yet. */
const issued = new WeakMap<Dice, Set<string>>();

/** `prefix` and some hex digits, which nothing else has. From a roll that is taken it counts on, so it ends whatever the dice do. */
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
