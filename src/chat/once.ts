import { hasUnfinishedCommit } from '../home/commit.ts';
import { Home } from '../home/home.ts';
import { DAY, SECOND } from '../home/quantity.ts';
import { transact } from '../home/transaction.ts';
import type { Caller } from '../wake/owner-call.ts';

/**
 * Does work that commits, unless it has been done. Each of its commits names the key, so the effect and the proof of it
 * cannot be parted by a crash. Returns what the work says, or the subject of its earlier commit.
 */
export async function once(
  caller: Caller,
  { key, at }: { key: string; at: number },
  work: (caller: Caller) => Promise<string>,
): Promise<{ text: string; isRepeat: boolean }> {
  const { home } = caller;
  const trailer = `Chat: ${key}`;
  // It may be that very commit, and someone else may be finishing it just now.
  if (hasUnfinishedCommit(home.repository)) await transact(home, () => {});
  // A day's margin, for a clock that was put back.
  const since = `--max-age=${Math.floor((Math.min(at, home.now()) - DAY) / SECOND)}`;
  const { text } = await home.repository.git(['log', '-n1', since, `--grep=^${trailer}$`, '--format=%s', 'HEAD', '--']);
  if (text.trim()) return { text: text.trim(), isRepeat: true };
  return { text: await work({ ...caller, home: new Home(home.root, home.runtime, trailer) }), isRepeat: false };
}
