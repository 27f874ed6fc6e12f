// Refuses to run as one user in the folders of another. The other could not change the files that were written there,
// so a command run as root could lock an owner out of a home.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Repository } from '../../base/git/repository.ts';
import type { System } from '../../base/system/system.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { findState, stateRoot } from './state-folder.ts';

const ROOT = 0;

/** A user's name or, for a user without one, `#1001` as sudo spells it. */
function nameOf(uid: number): string {
  const { stdout } = spawnSync('/usr/bin/id', ['-nu', String(uid)], { env: {}, encoding: 'utf8' });
  return /^[a-z_][\w.-]*$/im.exec(stdout ?? '')?.[0] ?? `#${uid}`;
}

function refusal(path: string, owner: number, user: number, otherwise: string): Refusal {
  const name = nameOf(owner);
  return new Refusal(
    `${path} belongs to the user ${name}, and this command runs as ${nameOf(user)}. Files that it wrote there could lock ${name} out, so nothing was done.`,
    `Run it as that user, as with \`sudo -iu '${name}'\`. ${otherwise}`,
  );
}

/** Some disks, such as exFAT and shares, give every file to one user. A home that this user made there is still theirs. */
function isMadeBy(user: number, repository: Repository): boolean {
  try {
    return user !== ROOT && statSync(findState(repository, repository.runtime) ?? '').uid === user;
  } catch {
    return false;
  }
}

export function requireOwnHome(repository: Repository): void {
  const user = process.geteuid?.() ?? ROOT;
  const owner = statSync(repository.gitDir, { throwIfNoEntry: false })?.uid ?? user;
  if (owner === user || isMadeBy(user, repository)) return;
  throw refusal(repository.root, owner, user, 'For a copy of your own, use `git clone`.');
}

/** Under `sudo -E`, and any sudo on macOS, root keeps the user's HOME, where all of that user's keys are kept. */
export function requireOwnStateRoot(runtime: System): void {
  if (process.geteuid?.() !== ROOT) return;
  let folder = stateRoot(runtime);
  while (!existsSync(folder)) folder = dirname(folder);
  const owner = statSync(folder).uid;
  if (owner !== ROOT) throw refusal(folder, owner, ROOT, "Or set XDG_STATE_HOME to a folder of root's own.");
}
