import { DAY } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { isRepositoryWhole, pastRepairs } from '../../kernel/home/repair.ts';
import { repairUnderMutex } from '../../kernel/home/transaction.ts';
import { advise, type Check, failure } from './checks.ts';

const REPAIRS_SHOWN_FOR = 7 * DAY;

/** Reads every object, which takes a while, so commits are held up only if there is something to repair. */
export async function checkRepository(home: Home): Promise<Check[]> {
  const { repository } = home;
  try {
    const { text } = await repository.git(['--version']);
    const fault = (await isRepositoryWhole(repository)) ? undefined : await repairUnderMutex(home);
    const repairs = pastRepairs(repository)
      .filter(({ at }) => home.now() - Date.parse(at) < REPAIRS_SHOWN_FOR)
      .slice(-3)
      .map(({ at, done }) => advise('git', false, `repaired at ${home.when(at)}: ${done.join(' ')}`));
    return [fault ? failure('git', fault) : advise('git', true, `${text}; the history is whole`), ...repairs];
  } catch (error) {
    return [failure('git', oneLine(explain(error), 400))];
  }
}
