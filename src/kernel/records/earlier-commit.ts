import { DAY, SECOND } from '../../base/text/quantity.ts';
import { hasUnfinishedCommit } from '../home/commit.ts';
import type { Home } from '../home/home.ts';
import { readSetbacks } from '../home/record-order.ts';
import { transact } from '../home/transaction.ts';

/**
 * The subject of the commit that has this trailer, if what was asked for at `askedAt` has been done. An effect whose own
 * commits name it cannot be parted from the proof of it by a crash.
 */
export async function earlierCommit(home: Home, trailer: string, askedAt: number): Promise<string | undefined> {
  // It may be that very commit, and someone else may be finishing it just now.
  if (hasUnfinishedCommit(home.repository)) await transact(home, () => {});
  // Git stops at the first commit that is older than this, which after a setback of the clock may be a later one.
  const oldest = Math.min(askedAt, home.now(), ...readSetbacks(home).map(({ date }) => Date.parse(date))) - DAY;
  const since = `--max-age=${Math.max(0, Math.floor(oldest / SECOND))}`;
  const { text } = await home.repository.git(['log', '-n1', since, `--grep=^${trailer}$`, '--format=%s', 'HEAD', '--']);
  return text.trim() || undefined;
}
