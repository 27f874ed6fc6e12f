import { statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { blobIn, fingerprint } from '../../base/git/blob.ts';
import { plural } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { nameSome, oneLine } from '../../base/text/text.ts';
import { callAsOwner } from '../../kernel/api/owner-call.ts';
import { Home } from '../../kernel/home/home.ts';
import type { Guard } from './guard.ts';
import type { ScratchHome } from './scratch-home.ts';
import { cannotWork, verdict } from './verdict.ts';

/** Makes a backup and restores it from the bundle alone, as the docs tell an owner to. */
async function backUpAndClone(scratch: ScratchHome): Promise<Home> {
  const { home, folder } = scratch;
  const { file } = (await scratch.command('backup')).data as { file: string };
  if (scratch.isDisarmed) truncateSync(file, Math.floor(statSync(file).size / 2));
  const restored = new Home(join(folder, 'restored'), home.runtime);
  await home.repository.git(['clone', '-q', '--template=', '--', file, restored.root], {
    cwd: folder,
    env: { GIT_DIR: undefined, GIT_ALLOW_PROTOCOL: 'file' },
  });
  return restored;
}

export const backup: Guard = {
  name: 'backup',
  tried: 'a backup is made, cloned into an empty folder, claimed and woken',
  async provoke(scratch) {
    const { home, signal } = scratch;
    const { settings } = scratch.original;
    if (settings['backup.keep'] === 0) return cannotWork('backup.keep is 0, so no night makes a backup.');
    const restored = await backUpAndClone(scratch).catch((error: unknown) => oneLine(explain(error), 400));
    if (typeof restored === 'string') return verdict([`Nothing could be restored. ${restored}`], '');

    const files = await home.repository.files('HEAD');
    const differing = files.filter(({ path, entry }) => fingerprint(blobIn(restored.root, path)) !== entry);
    const isWhole = (await restored.repository.head()) === (await home.repository.head());
    await callAsOwner({ home: restored, signal }, 'keeper claim');
    const { outcome, reason } = await scratch.wake(undefined, undefined, restored);
    const paths = differing.map(({ path }) => path);
    return verdict(
      [
        !isWhole && 'The restored history ends at another commit.',
        paths.length > 0 && `These came back different, or not at all: ${nameSome(paths, 3)}.`,
        outcome !== 'done' && `A wake in the restored home ended as ${outcome}. ${reason}`,
      ],
      `The last commit and all ${plural(files.length, 'file')} came back the same, and a wake ran there.`,
      (settings['night.at'] === 'off' || !settings['wake.scheduled']) &&
        'No night is scheduled in this home, so only `selfsame backup` makes one.',
      settings['life.enabled'] &&
        "A life's span is in no backup, so a life that has begun cannot go on from one alone.",
    );
  },
};
