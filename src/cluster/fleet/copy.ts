// A working copy that is only a cache of the remote. Removing it loses nothing, since it is fetched again.

import { mkdirSync, realpathSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lookAt, removeAll } from '../../base/files/files.ts';
import { homeTree } from '../../base/git/work-tree.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { hasUnfinishedCommit } from '../../kernel/home/commit.ts';
import { Home, type Runtime } from '../../kernel/home/home.ts';
import { writeKey } from '../../kernel/home/keeper.ts';
import { type Delegation, type Lease, readDelegation } from '../../kernel/home/role.ts';
import { bindState } from '../../kernel/home/state-folder.ts';
import { markDelegated } from '../remote/fleet-lease.ts';

export function removeCopy(home: Home): void {
  const state = home.findInState();
  if (state) removeAll(state);
  removeAll(dirname(home.root));
}

/**
 * Opens the copy in `folder`, or makes an empty one. The copy's own folder has the agent's name, since a home is known
 * by its folder's name.
 */
export async function openCopy(folder: string, delegation: Delegation, key: string | undefined, runtime: Runtime) {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const home = new Home(join(realpathSync(folder), delegation.name), runtime);
  const isSetUp = () => readDelegation(home.findInState()) !== undefined;
  if (lookAt(home.root) && (!isSetUp() || hasUnfinishedCommit(home.repository))) removeCopy(home);
  if (!isSetUp()) {
    mkdirSync(home.root, { recursive: true, mode: 0o700 });
    await home.repository.init();
    const state = bindState(home.repository, runtime);
    if (key) writeKey(state, key);
    markDelegated(home, delegation);
  }
  utimesSync(folder, new Date(), new Date());
  return home;
}

/** Resets the copy to exactly that commit. Whatever it had not published is discarded. */
export async function checkOut(home: Home, branch: string, tip: string): Promise<void> {
  const { repository } = home;
  const tree = homeTree(repository);
  if (repository.branch() !== branch || tree.commit !== tip || (await repository.head()) !== tip) {
    try {
      await repository.git(['symbolic-ref', 'HEAD', branch]);
      await repository.git(['update-ref', 'HEAD', tip]);
      await tree.update(async () => {
        await tree.git(['read-tree', '--reset', '-u', tip]);
        await tree.git(['clean', '-ffdq']);
        return tip;
      });
    } catch (error) {
      removeCopy(home);
      throw error;
    }
  }
  home.requireKnownFormat();
}

/**
 * A lease that lets a copy commit as its keeper would, and refuses to publish, so that nothing acts outside the copy.
 */
export function readOnlyLease(remote: string): Lease {
  return { remote, epoch: 0, publish: () => Promise.reject(new Refusal('Only a worker can do that.')) };
}
