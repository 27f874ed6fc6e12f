import type { Caller } from '../../kernel/api/owner-call.ts';
import { Home } from '../../kernel/home/home.ts';
import { earlierCommit } from '../../kernel/records/earlier-commit.ts';
import type { Cause } from './messages.ts';

/** Does work that commits, unless it has been done. Returns what the work says, or the subject of its earlier commit. */
export async function commitOnce(
  caller: Caller,
  { key, at }: Cause,
  work: (caller: Caller) => Promise<string>,
): Promise<{ text: string; isRepeat: boolean }> {
  const { home } = caller;
  const trailer = `Chat: ${key}`;
  const subject = await earlierCommit(home, trailer, at);
  if (subject) return { text: subject, isRepeat: true };
  return { text: await work({ ...caller, home: new Home(home.root, home.runtime, trailer) }), isRepeat: false };
}
