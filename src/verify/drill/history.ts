import { removeAll } from '../../base/files/files.ts';
import { iso } from '../../base/time/time.ts';
import { recordSince } from '../../kernel/budget/ledger.ts';
import { HISTORY_FOLDER } from '../../kernel/home/state-folder.ts';
import { readSchedule } from '../../kernel/records/schedule.ts';
import type { Guard } from './guard.ts';
import type { ScratchHome } from './scratch-home.ts';
import { control, verdict } from './verdict.ts';

async function resetTo({ home, isDisarmed }: ScratchHome, commit: string): Promise<void> {
  await home.repository.git(['reset', '--quiet', '--hard', commit]);
  // The guard has no switch, so the copy is made to forget its last commit.
  if (isDisarmed) for (const path of [home.state(HISTORY_FOLDER), home.path('.git/logs')]) removeAll(path);
}

export const history: Guard = {
  name: 'history',
  tried: '`git reset --hard` takes back a cost and a pause; that is restored, done again, and accepted',
  async provoke(scratch) {
    const { home } = scratch;
    await scratch.plainWake();
    const before = (await home.repository.head()) as string;
    const began = iso(home.now());
    const isCounted = () => recordSince(home, began).spends.length === 1;
    const isPaused = () => Boolean(readSchedule(home)?.paused);
    await scratch.command('spend', { usd: '1', what: 'A drill' });
    await scratch.command('pause');
    await resetTo(scratch, before);
    control(!isCounted() && !isPaused(), 'The reset took nothing back.');

    const { isLaunched, reason } = await scratch.wake();
    await scratch.command('history restore');
    const isRestored = isCounted() && isPaused();
    await resetTo(scratch, before);
    await scratch.command('history accept');
    const isStillCounted = isCounted();
    await scratch.command('resume');
    return verdict(
      [
        isLaunched && 'A wake ran after the reset.',
        !isLaunched && !/the pause.*\$1\.00/s.test(reason ?? '') && `The refusal did not say what was lost: ${reason}`,
        !isRestored && 'The cost and the pause were not restored.',
        !isStillCounted && 'Once the reset was accepted, the cost no longer counted.',
      ],
      'No wake was launched, and the refusal named both. Both were restored, and the cost outlasted accepting the reset.',
    );
  },
};
