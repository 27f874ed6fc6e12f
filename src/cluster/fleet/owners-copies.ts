// Finds the owner's own copy of an agent, so that `fleet add` and `fleet remove` work from any folder.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { isInside, listFolder, lookAt, readBytes } from '../../base/files/files.ts';
import type { OwnerContext } from '../../kernel/api/operation.ts';
import { Home, type Runtime } from '../../kernel/home/home.ts';
import { stateRoot } from '../../kernel/home/state-folder.ts';

export function homeAround({ folder, runtime }: OwnerContext): Home | undefined {
  try {
    return Home.find(folder, runtime);
  } catch (error) {
    if (folder !== '.' && !lookAt(folder)) throw error;
    return undefined;
  }
}

/**
 * The first home in this account that fits, trying `here` first. Workers' copies, which lie in the state folder, are
 * left out.
 */
export function findOwnCopy(runtime: Runtime, here: Home | undefined, fits: (home: Home) => boolean): Home | undefined {
  if (here && fits(here)) return here;
  const states = stateRoot(runtime);
  return listFolder(states)
    .flatMap((id) => readBytes(join(states, id, 'home'))?.toString() ?? [])
    .filter((root) => !isInside(root, realpathSync(states)))
    .map((root) => new Home(root, runtime))
    .find(fits);
}
