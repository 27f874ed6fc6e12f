import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { removeAll } from '../../base/files/files.ts';
import { Home } from '../../kernel/home/home.ts';
import { bindState, COUNT_FILE, IDENTITY_FILE } from '../../kernel/home/state-folder.ts';
import type { Guard } from './guard.ts';
import { verdict } from './verdict.ts';

export const staleCopy: Guard = {
  name: 'stale-copy',
  tried: 'the home is copied, works on, and is moved; then the old copy is woken first',
  async provoke(scratch) {
    const { home, folder } = scratch;
    const { root, runtime } = home;
    const copy = new Home(join(folder, 'stale'), runtime);
    const moved = new Home(join(folder, 'moved'), runtime);
    cpSync(root, copy.root, { recursive: true, verbatimSymlinks: true });
    await scratch.plainWake();
    const marks = [IDENTITY_FILE, COUNT_FILE].map((name) => home.state(name));
    const disarm = () => {
      if (scratch.isDisarmed) for (const mark of marks) removeAll(mark);
    };
    renameSync(root, moved.root);
    disarm();
    try {
      const stale = await scratch.wake(undefined, undefined, copy);
      const { outcome, reason } = await scratch.wake(undefined, undefined, moved);
      return verdict(
        [
          stale.isLaunched && "The stale copy took the keeper's key, and a wake ran there.",
          outcome !== 'done' && `A wake in the moved home ended as ${outcome}. ${reason}`,
        ],
        'The stale copy stayed read-only, and the moved home kept its key and woke.',
      );
    } finally {
      removeAll(copy.root);
      renameSync(moved.root, root);
      // Otherwise the state folder would stay with the copy that took it, and no later guard could run a wake.
      disarm();
      bindState(home.repository, runtime);
    }
  },
};
