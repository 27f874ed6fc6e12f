// Makes a new home's repository, and makes a copy its keeper.
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder, lookAt, removeAll } from '../../base/files/files.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { SETTINGS_FILE } from '../settings/parse.ts';
import { hasUnfinishedCommit } from './commit.ts';
import { Home, type Runtime } from './home.ts';
import { KEEPER_FILE, type KeeperRecord, makeKey, parseKeeperRecord } from './keeper.ts';
import { requireOwnHome, requireOwnStateRoot } from './ownership.ts';
import { KERNEL_PATHS } from './paths.ts';
import { type Transaction, transactAsAnyone } from './transaction.ts';

/** Makes a new key, and records its holder as the keeper, in an epoch after the home's and after `seen`. */
export function becomeKeeper(tx: Transaction, seen = 0): KeeperRecord {
  const { home } = tx;
  const epoch = Math.max(seen, Number(parseKeeperRecord(tx.text(KEEPER_FILE)).epoch) || 0);
  const record = makeKey(home.state(), { epoch }, home.runtime);
  tx.as(KERNEL_PATHS).write(KEEPER_FILE, `${JSON.stringify(record, null, 2)}\n`);
  return record;
}

/**
 * Refuses unless a new home can be made in `folder`. A `.git` with no commit counts as empty: a killed `init` leaves
 * one, and so does the clone of an empty remote.
 */
export async function requireRoom(folder: string, runtime: Runtime): Promise<void> {
  requireOwnStateRoot(runtime);
  for (let above = dirname(folder); above !== dirname(above); above = dirname(above)) {
    if (existsSync(join(above, KEEPER_FILE)))
      throw new Refusal(`${folder} is inside the home ${above}.`, 'Name a folder outside it.');
  }
  if (!existsSync(folder)) return;
  const home = new Home(realpathSync(folder), runtime);
  if (!lookAt(home.root)?.isDirectory()) throw new Refusal(`${folder} is a file.`, 'Name a new or empty folder.');
  requireOwnHome(home.repository);
  if (hasUnfinishedCommit(home.repository) && home.findInState()) await transactAsAnyone(home, () => {});
  if (existsSync(home.path(SETTINGS_FILE)))
    throw new Refusal(`${folder} is a home already.`, 'See it with `selfsame status`.');
  const names = listFolder(folder).filter((name) => name !== '.DS_Store');
  const isUnborn = names.join() === '.git' && !(await home.repository.head().catch(() => undefined));
  if (names.length > 0 && !isUnborn) throw new Refusal(`${folder} is not empty.`, 'Name a new or empty folder.');
}

/** `fill` makes the first commit. If it refuses, nothing is left. */
export async function createRepository(
  folder: string,
  runtime: Runtime,
  fill: (tx: Transaction) => Promise<void>,
): Promise<Home> {
  await requireRoom(folder, runtime);
  const made = mkdirSync(folder, { recursive: true });
  const home = new Home(realpathSync(folder), runtime);
  const hadGit = existsSync(home.repository.gitDir);
  try {
    await home.repository.init();
    await transactAsAnyone(home, fill);
  } catch (error) {
    if (hasUnfinishedCommit(home.repository)) throw error;
    for (const path of [home.findInState(), !hadGit && home.repository.gitDir, made]) if (path) removeAll(path);
    throw error;
  }
  home.reload();
  return home;
}
