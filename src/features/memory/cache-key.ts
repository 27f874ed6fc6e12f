// A cache key for whatever is computed from the notes.
import { readBytes } from '../../base/files/files.ts';
import { personalExcludeFile } from '../../base/git/work-tree.ts';
import { packageVersion } from '../../base/system/package.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { ORIGINS } from './origins.ts';

const lastAsked = new WeakMap<Home, { head: string; trees: string }>();

async function treesOf({ home, head }: Transaction): Promise<string | undefined> {
  if (head && lastAsked.get(home)?.head !== head)
    lastAsked.set(home, { head, trees: (await home.repository.git(['ls-tree', head, 'memory', ORIGINS])).text });
  return head && lastAsked.get(home)?.trees;
}

/**
 * A key that covers every note, index and origin, and the settings by which they are read. While the key stays the
 * same, so does anything computed from those. Hand edits have just been committed, so git's tree ids for the two
 * folders are enough. The key includes the date, so everything is recomputed once a day. Undefined if the transaction
 * has notes that are not committed.
 */
export async function notesCacheKey(tx: Transaction): Promise<string | undefined> {
  const { home } = tx;
  const matters = (path: string) => /^memory(\/|$)|\.gitignore$/.test(path) || path.startsWith(ORIGINS);
  if ([...tx.changedPaths(), ...Object.keys(tx.uncommitted)].some(matters)) return undefined;
  const trees = await treesOf(tx);
  const ignored = [home.text('.gitignore'), readBytes(personalExcludeFile(home.repository))?.toString()];
  const { 'limits.index': limit, 'gate.harmless': harmless } = home.settings;
  return trees ? JSON.stringify([packageVersion(), home.today(), limit, harmless, trees, ignored]) : undefined;
}
