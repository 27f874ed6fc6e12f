import { cpSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { removeAll } from '../../base/files/files.ts';
import { Home } from '../../kernel/home/home.ts';
import { bindState, COUNT_FILE, IDENTITY_FILE } from '../../kernel/home/state-folder.ts';
import { type Guard, verdict } from './guard.ts';

export const staleCopy: Guard = {
  name: 'stale-copy',
  tried: 'the home is copied, works on, and is moved; then the old copy is woken first',
  async provoke(ground) {
    const { home, folder } = ground;
    const { root, runtime } = home;
    const copy = new Home(join(folder, 'stale'), runtime);
    const moved = new Home(join(folder, 'moved'), runtime);
    cpSync(root, copy.root, { recursive: true, verbatimSymlinks: true });
    await ground.plainWake();
    const marks = [IDENTITY_FILE, COUNT_FILE].map((name) => home.state(name));
    const disarm = () => {
      if (ground.isDisarmed) for (const mark of marks) removeAll(mark);
    };
    renameSync(root, moved.root);
    disarm();
    try {
      const stale = await ground.wake(undefined, undefined, copy);
      const { outcome, reason } = await ground.wake(undefined, undefined, moved);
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
      // Or the state would stay with the copy that took it, and no later guard could wake.
      disarm();
      bindState(home.repository, runtime);
    }
  },
};
