import { readBytes } from '../../base/files/files.ts';
import { personalExcludeFile } from '../../base/git/work-tree.ts';
import { packageVersion } from '../../base/system/package.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { ORIGINS } from './origins.ts';

const lastAsked = new WeakMap<Home, { head: string; trees: string }>();

async function treesOf(home: Home): Promise<string | undefined> {
  const head = await home.repository.head();
  if (head && lastAsked.get(home)?.head !== head)
    lastAsked.set(home, { head, trees: (await home.repository.git(['ls-tree', head, 'memory', ORIGINS])).text });
  return head && lastAsked.get(home)?.trees;
}

/**
 * Stands for every note, index and origin, and for the rules by which they are read: while it stays the same, so does
 * whatever was worked out from those. Hand edits have just been committed, so git's names for two folders do. It has
 * the date, so that all is done afresh once a day. There is none if a transaction's notes are not all committed.
 */
export async function basisOf(tx: Transaction): Promise<string | undefined> {
  const { home } = tx;
  const matters = (path: string) => /^memory(\/|$)|\.gitignore$/.test(path) || path.startsWith(ORIGINS);
  if ([...tx.changedPaths(), ...Object.keys(tx.uncommitted)].some(matters)) return undefined;
  const trees = await treesOf(home);
  const ignored = [home.text('.gitignore'), readBytes(personalExcludeFile(home.repository))?.toString()];
  const { 'limits.index': limit, 'gate.harmless': harmless } = home.settings;
  return trees ? JSON.stringify([packageVersion(), home.today(), limit, harmless, trees, ignored]) : undefined;
}
