import { DAY, SECOND } from '../../base/text/quantity.ts';
import { hasUnfinishedCommit } from '../home/commit.ts';
import type { Home } from '../home/home.ts';
import { readSetbacks } from '../home/record-order.ts';
import { transact } from '../home/transaction.ts';

/**
 * Finds out whether a request that was made at `askedAt` has been carried out already, and if so returns the subject of
 * its commit. The request's commit carries `trailer`, so no crash can leave the effect without the proof of it.
 */
export async function earlierCommit(home: Home, trailer: string, askedAt: number): Promise<string | undefined> {
  // An unfinished commit may be the one that is sought, and another process may be finishing it. An empty transaction
  // waits for that.
  if (hasUnfinishedCommit(home.repository)) await transact(home, () => {});
  // Git stops at the first commit that is older than `--max-age`. If the clock was put back, that can be a recent one.
  const oldest = Math.min(askedAt, home.now(), ...readSetbacks(home).map(({ date }) => Date.parse(date))) - DAY;
  const since = `--max-age=${Math.max(0, Math.floor(oldest / SECOND))}`;
  const { text } = await home.repository.git(['log', '-n1', since, `--grep=^${trailer}$`, '--format=%s', 'HEAD', '--']);
  return text.trim() || undefined;
}
