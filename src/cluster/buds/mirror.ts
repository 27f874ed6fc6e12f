// A bud's folder is a repository of its own, with no way to push to the keeper's. The self is copied into it.

import type { Repository } from '../../base/git/repository.ts';
import { plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { isBudsOwn } from '../../kernel/home/keeper.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { lastSigned, settingsAt } from '../remote/history.ts';
import { FETCH, openCache, type Remote } from '../remote/remote.ts';
import type { Membership } from './membership.ts';

const MOVED =
  'If you have moved the keeper, run here the `selfsame bud trust` that `keeper claim` printed, and see that sync.remote here is where it publishes.';

export interface Self {
  cache: Repository;
  commit: string;
  /** What the remote has besides. */
  warning?: string;
}

/** The newest version that the trusted keeper signed, and never one before the last that was taken. */
export async function fetchSelf(home: Home, remote: Remote, { keeper, branch, self }: Membership): Promise<Self> {
  const cache = await openCache(home, 'self');
  await remote.git(FETCH, [`+${branch}:refs/self`], cache);
  const signed = await lastSigned(cache, 'refs/self', keeper);
  if (!signed) throw new Refusal(`Nothing in ${remote.name} is signed by the keeper that this bud trusts.`, MOVED);
  const { commit, later } = signed;
  if (self && !(await cache.isAncestor(self, commit)))
    throw new Refusal(
      `The history in ${remote.name} has been set back or rewritten, so this bud keeps the self that it has.`,
      "If you did that, run `selfsame bud trust` with the keeper's key.",
    );
  await settingsAt(home, cache, commit);
  const ignored = `${remote.name} has ${plural(later.length, 'newer commit')} that the trusted keeper did not sign, and which this bud ignores. ${MOVED}`;
  return { cache, commit, warning: later.length > 0 ? ignored : undefined };
}

/** Whatever was changed by hand goes back too. This folder's git history keeps it. */
export async function mirror(tx: Transaction, { cache, commit }: Self): Promise<void> {
  const { repository } = tx.home;
  const listing = async (from: Repository, at: string | undefined) =>
    new Map(
      (at ? await from.files(at) : []).flatMap(({ path, entry }) => (isBudsOwn(path) ? [] : [[path, entry] as const])),
    );
  const [ours, theirs] = [await listing(repository, await repository.head()), await listing(cache, commit)];
  const stale = [...new Set([...ours.keys(), ...theirs.keys()])].filter(
    (path) => ours.get(path) !== theirs.get(path) && !Object.hasOwn(tx.uncommitted, path),
  );
  const blobs = await cache.blobs(stale.map((path) => theirs.get(path) ?? null));
  for (const [at, path] of stale.entries()) tx.put(path, blobs[at]);
}
