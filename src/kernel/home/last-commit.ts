// What the runtime last committed in this working copy. The note is kept in the state folder, where no git command can
// take it back.

import { dirname, join } from 'node:path';
import { listFolder, lookAt, readBytes, readJson, removeAll, writeWhole } from '../../base/files/files.ts';
import type { Repository } from '../../base/git/repository.ts';
import type { Home } from './home.ts';
import { DAY_FILE } from './ledger-rows.ts';
import { DELEGATION_FILE } from './role.ts';
import { findState, HISTORY_FOLDER } from './state-folder.ts';

export interface LastCommit {
  commit: string;
  /** As `refs/heads/NAME`. Unknown if the commit was found in git's reflog. */
  branch?: string;
  /** The commit object, from which it is stored again if it is damaged. */
  text?: string;
  /** When the commit was noted, by the file system's clock. */
  notedAt: number;
}

const NOTE = join(HISTORY_FOLDER, 'last-commit.json');
/** How many days of the ledger are copied: enough for this month's cap and the last one's, in any time zone. */
const DAYS_COPIED = 64;

export const REFLOG_MESSAGE = 'selfsame';

function fromReflog({ gitDir }: Repository): LastCommit | undefined {
  const lines =
    readBytes(join(gitDir, 'logs', 'HEAD'))
      ?.toString()
      .split('\n') ?? [];
  const commit = /^\w{40} (\w{40}) /.exec(lines.findLast((line) => line.endsWith(`\t${REFLOG_MESSAGE}`)) ?? '')?.[1];
  return commit ? { commit, notedAt: 0 } : undefined;
}

/**
 * Undefined for a copy that has never committed, and while workers run the agent, since the remote then says where
 * history stands. Git's reflog stands in for a note that is missing or damaged.
 */
export function readLastCommit(repository: Repository): LastCommit | undefined {
  const state = findState(repository, repository.runtime);
  if (!state || lookAt(join(state, DELEGATION_FILE))) return undefined;
  const notedAt = lookAt(join(state, NOTE))?.mtimeMs ?? 0;
  const note = readJson<LastCommit>(join(state, NOTE));
  return note && /^[0-9a-f]{40}$/.test(note.commit) ? { ...note, notedAt } : fromReflog(repository);
}

/**
 * Notes the commit in the state folder. Also copies there those of `paths` that are directly in `ledger/` and declared
 * `isLasting`, in case git later loses this commit.
 */
export function noteLastCommit(home: Home, last: Omit<LastCommit, 'notedAt'>, paths: string[]): void {
  const { repository } = home;
  const state = findState(repository, repository.runtime);
  if (!state) return;
  const folder = join(state, HISTORY_FOLDER);
  for (const path of paths.filter((each) => dirname(each) === 'ledger' && home.paths.isLasting(each))) {
    const bytes = readBytes(join(repository.root, path));
    if (bytes) writeWhole(join(folder, path), bytes, { temporary: join(folder, 'incoming') });
  }
  const days = copiedPaths(folder).filter((path) => DAY_FILE.test(path));
  for (const path of days.slice(0, -DAYS_COPIED)) removeAll(join(folder, path));
  const note = join(state, NOTE);
  writeWhole(note, JSON.stringify(last), { durable: true, temporary: `${note}.tmp` });
}

function copiedPaths(folder: string): string[] {
  return listFolder(join(folder, 'ledger')).map((name) => `ledger/${name}`);
}

/** The copies that `noteLastCommit` made, by their paths in the home. */
export function copiedRecords(repository: Repository): Map<string, Buffer> {
  const folder = join(findState(repository, repository.runtime) ?? '', HISTORY_FOLDER);
  return new Map(copiedPaths(folder).map((path) => [path, readBytes(join(folder, path)) ?? Buffer.alloc(0)]));
}
