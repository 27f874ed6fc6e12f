// Checks who signed a commit, and merges a remote's history. A signature vouches for all the history behind it, so only
// the newest commit needs one.

import { blobText } from '../../base/git/blob.ts';
import type { Repository } from '../../base/git/repository.ts';
import { isCommitSignedBy } from '../../base/git/signing.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { nameSome, oneLine } from '../../base/text/text.ts';
import { inLandingOrder, reconcile } from '../../kernel/gate/reconcile.ts';
import type { Home } from '../../kernel/home/home.ts';
import { KEEPER_FILE, type KeeperRecord, parseKeeperRecord } from '../../kernel/home/keeper.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import { parseSettings, SETTINGS_FILE, type SettingsFile } from '../../kernel/settings/parse.ts';
import { FORMAT } from '../../kernel/settings/table.ts';

const LOOKED_BACK = 5000;

/** The newest commit on the main line that this key signed, and those after it. */
export async function lastSigned(repository: Repository, tip: string, key: string) {
  const look = async (count: number) => {
    const ids = await repository.commits('--first-parent', `-n${count}`, tip, '--');
    const at = (await repository.objects(ids)).findIndex((raw) => isCommitSignedBy(key, raw));
    return at < 0 ? undefined : { commit: ids[at] as string, later: ids.slice(0, at) };
  };
  return (await look(1)) ?? look(LOOKED_BACK);
}

export async function keeperAt(repository: Repository, commit: string): Promise<Partial<KeeperRecord>> {
  return parseKeeperRecord(blobText(await repository.blobAt(commit, KEEPER_FILE)));
}

export async function isSigned(repository: Repository, commit: string, key = ''): Promise<boolean> {
  return isCommitSignedBy(key, (await repository.objects([commit]))[0] as Buffer);
}

export async function settingsAt(home: Home, repository: Repository, commit: string): Promise<SettingsFile> {
  const file = parseSettings(home.schema, blobText(await repository.blobAt(commit, SETTINGS_FILE)));
  if (file.values.format <= FORMAT) return file;
  throw new Refusal(
    `The home there has format ${file.values.format}, and this selfsame knows formats up to ${FORMAT}.`,
    'Upgrade selfsame.',
  );
}

export async function commonBase(repository: Repository, commit: string): Promise<string | undefined> {
  return (await repository.git(['merge-base', 'HEAD', commit], { accept: () => true })).text || undefined;
}

/** Describes the first ten commits, with their authors and files. */
export async function describeCommits(repository: Repository, commits: string[]): Promise<string> {
  const lines = [];
  for (const commit of commits.slice(0, 10)) {
    const { text } = await repository.git(['log', '-n1', '--format=%h, by "%an": %s', commit, '--']);
    const paths = (await repository.differences(commit)).map(({ path }) => oneLine(path, 60));
    lines.push(`  ${oneLine(text, 120)}${paths.length > 0 ? ` (${nameSome(paths, 5)})` : ''}`);
  }
  return [...lines, ...(commits.length > lines.length ? [`  and ${commits.length - lines.length} more`] : [])].join(
    '\n',
  );
}

/**
 * Returns HEAD, after adding an empty signed commit if HEAD lacks the keeper's signature. Commits made by hand in this
 * folder count as the owner's.
 */
export async function signedHead(home: Home): Promise<string> {
  const { repository } = home;
  return transact(home, async (tx) => {
    const head = (await repository.head()) ?? '';
    if (await isSigned(repository, head, home.signer?.publicKey)) return head;
    return (await tx.commit("Vouch for the owner's commits", 'selfsame', { evenIfEmpty: true })) as string;
  });
}

/**
 * Merges another line of history into the transaction, in memory. Returns the paths that conflict, which keep this
 * home's version.
 */
export async function mergeInto(tx: Transaction, theirs: string): Promise<string[]> {
  const { repository } = tx.home;
  const base = await commonBase(repository, theirs);
  if (!base) throw new Refusal('The remote holds another history, which has nothing in common with this home.');
  await settingsAt(tx.home, repository, theirs);
  const changes = await repository.withBlobs(await repository.differencesBetween(base, theirs));
  const conflicts: string[] = [];
  for (const change of inLandingOrder(changes)) if (await reconcile(tx, change, [])) conflicts.push(change.path);
  return conflicts;
}
