// The owner's two answers when git has taken the home's history back: restore it, or accept it.

import { type Blob, blobIn, blobText, sameBlob, textBlob, writeObstacle } from '../../base/git/blob.ts';
import type { Repository } from '../../base/git/repository.ts';
import { homeExcludes, homeTree } from '../../base/git/work-tree.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { nameSome, oneLine } from '../../base/text/text.ts';
import { describeRecovery } from '../../features/scheduler/report.ts';
import { type OwnerContext, operation, type Reply } from '../../kernel/api/operation.ts';
import { finishCommit, followHead, lookForLostHistory, putFile, shareIndex } from '../../kernel/home/commit.ts';
import { commitHandEdits } from '../../kernel/home/hand-edits.ts';
import type { Home } from '../../kernel/home/home.ts';
import { KEEPER_FILE, parseKeeperRecord } from '../../kernel/home/keeper.ts';
import { noteLastCommit } from '../../kernel/home/last-commit.ts';
import { DAY_FILE, withAllRows } from '../../kernel/home/ledger-rows.ts';
import {
  type Departure,
  findLostHistory,
  goneBack,
  type LostHistory,
  listLosses,
  losesPause,
  refusalFor,
  shortBranch,
} from '../../kernel/home/lost-history.ts';
import { transact, transactAsAnyone, underMutex } from '../../kernel/home/transaction.ts';
import { WRITER } from '../../kernel/records/slots.ts';
import { inSlot, needsRecovery } from '../../kernel/wake/recover.ts';
import { commonBase } from '../remote/history.ts';

type Writes = Map<string, Blob | undefined>;

const ALL_WELL = "The home's history is as selfsame left it.";

/** A record as the runtime left it. A day's ledger also keeps any rows that only the present one has. */
function recordToKeep({ path, left, now }: Departure): Blob | undefined {
  return DAY_FILE.test(path) ? textBlob(withAllRows(blobText(left), blobText(now))) : left;
}

/** Writes directly to the working tree, since no commit can be made yet. Safe to repeat after a crash. */
function writeFiles(repository: Repository, writes: Writes): void {
  for (const path of writes.keys()) {
    const obstacle = writeObstacle(repository.root, path, (other) => writes.has(other) && !writes.get(other));
    if (obstacle) throw new Refusal(`${path} cannot be written: ${obstacle}.`, 'Mend that, and run this again.');
  }
  for (const [path, blob] of [...writes].sort(([, one], [, other]) => Number(!!one) - Number(!!other)))
    putFile(repository, path, blob);
}

/** A checkout of old files may also have brought back some that were deleted since, and git does not track those. */
async function untrackedFiles({ repository, settings }: Home, known: Departure[]): Promise<Departure[]> {
  const { touched } = await homeTree(repository).scan(homeExcludes(repository));
  const paths = new Set(known.map(({ path }) => path));
  return touched
    .filter(
      ({ path, before, kind, size }) =>
        !before && kind === 'file' && size <= settings['limits.file'] && !paths.has(path),
    )
    .map(({ path }) => ({ path, left: undefined, now: blobIn(repository.root, path) }))
    .filter(({ now }) => now);
}

/**
 * Plans the writes of a restore. A file that only went back to an older version gets the runtime's version again. A
 * file that the owner has since edited is merged, and keeps the owner's version if the two conflict.
 */
async function planRestore(home: Home, { last, departures }: LostHistory) {
  const { repository } = home;
  const inCommit = new Set((await repository.files(last.commit)).map(({ path }) => path));
  const all = [...departures, ...(await untrackedFiles(home, departures)).filter(({ path }) => !inCommit.has(path))];
  const old = new Set(await goneBack(repository, last.commit, all));
  const base = await commonBase(repository, last.commit);
  const writes: Writes = new Map();
  const conflicts: string[] = [];
  for (const departure of all) {
    const { path, left, now } = departure;
    if (old.has(departure)) writes.set(path, left);
    else if (path.startsWith('ledger/') && left) writes.set(path, recordToKeep(departure));
    else if (left && now) {
      const shared = base ? await repository.blobAt(base, path) : undefined;
      if (sameBlob(shared, left)) continue;
      const bytes = shared && (await repository.merge(now.bytes, shared.bytes, left.bytes));
      if (bytes) writes.set(path, { mode: left.mode, bytes });
      else conflicts.push(path);
    }
  }
  return { writes, conflicts };
}

async function switchBack(repository: Repository, { last }: LostHistory): Promise<string> {
  const from = shortBranch(repository.branch());
  const to = shortBranch(last.branch);
  const { code, stderr } = await repository.git(['switch', '--quiet', '--no-guess', to], { accept: () => true });
  if (code === 0) return `The home is on ${to} again, and the branch ${from} is as you left it.`;
  throw new Refusal(
    `Git cannot switch back to ${to}: ${oneLine(stderr, 300)}`,
    `Commit your edits on ${from}, and run this again.`,
  );
}

/** Commits that only the present branch has get a branch of their own first. */
async function moveBranch(repository: Repository, commit: string): Promise<string[]> {
  const head = await repository.head();
  const aside = head && !(await repository.isAncestor(head, commit)) && `before-restore-${head.slice(0, 7)}`;
  if (aside) await repository.git(['update-ref', `refs/heads/${aside}`, head]);
  await repository.git(['update-ref', '-m', 'selfsame history restore', 'HEAD', commit]);
  await followHead(repository);
  await shareIndex(repository);
  return aside ? [`The commits that had taken its place are on the branch ${aside}, and their changes are kept.`] : [];
}

async function restore(home: Home, found: LostHistory): Promise<string[]> {
  const { repository } = home;
  if (found.cause === 'gone') throw refusalFor(repository, found);
  const losses = listLosses(found);
  const lines = losses.length > 0 ? [`Restored: ${losses.join('; ')}.`] : [];
  if (found.cause === 'switched') lines.push(await switchBack(repository, found));
  await followHead(repository);
  const lost = await findLostHistory(repository, 'changed');
  if (!lost) return lines;

  const { writes, conflicts } = await planRestore(home, lost);
  writeFiles(repository, writes);
  const commit = lost.last.commit.slice(0, 7);
  if (lost.cause === 'rewritten') {
    const notes = await moveBranch(repository, lost.last.commit);
    lines.push(`The branch has ${commit} again.`, ...notes);
  }
  await finishCommit(home);
  home.reload();
  await commitHandEdits(home, `Restore the history of ${commit}`);
  if (conflicts.length > 0)
    lines.push(`You had changed ${nameSome(conflicts, 10)} too. Your versions stand, and the others are in ${commit}.`);
  return lines;
}

/**
 * Plans which records survive `history accept`. If a later keeper wrote the accepted history, its records are kept, and
 * only the costs are added.
 */
function planAccept(home: Home, { departures }: LostHistory): Writes {
  const keeper = departures.find(({ path }) => path === KEEPER_FILE);
  const epochIn = (blob: Blob | undefined) => Number(parseKeeperRecord(blobText(blob)).epoch) || 0;
  const isReplaced = epochIn(keeper?.now) > epochIn(keeper?.left);
  const kept = departures.filter(({ path }) => (isReplaced ? DAY_FILE.test(path) : home.paths.isLasting(path)));
  return new Map(kept.map((departure) => [departure.path, recordToKeep(departure)]));
}

async function accept(home: Home, lost: LostHistory): Promise<string[]> {
  const { repository } = home;
  const head = await repository.head();
  if (!head) throw new Refusal('This branch has no commit to go on from.', 'Commit its files with git first.');
  const writes = planAccept(home, lost);
  const commit = lost.last.commit.slice(0, 7);
  writeFiles(repository, writes);
  noteLastCommit(home, { commit: head, branch: repository.branch() }, [...writes.keys()]);
  await finishCommit(home);
  home.reload();
  await commitHandEdits(home, `Accept a history that departs from ${commit}`);
  const givenUp = listLosses({ ...lost, departures: lost.departures.filter(({ path }) => !writes.has(path)) });
  return [
    `The agent goes on from here, on ${shortBranch(repository.branch())}. All that it has spent still counts.`,
    givenUp.length > 0 && `Left as you have it now: ${givenUp.join('; ')}.`,
    givenUp.length > 0 && lost.cause !== 'gone' && `The earlier versions are in ${commit}, until git prunes that.`,
    losesPause(lost.departures) && 'It is still paused: `selfsame resume` lets it wake.',
    lost.cause !== 'rolled-back' &&
      home.settings['sync.remote'] &&
      'If sync.remote has the old history, `selfsame sync` refuses until you replace that with `git push --force`.',
  ].filter((line) => typeof line === 'string');
}

/**
 * Runs `restore` or `accept`. No key is required, since the history that names this copy as the keeper may be the one
 * that is lost.
 */
async function decide({ home }: OwnerContext, answer: typeof restore): Promise<Reply> {
  const { repository } = home;
  repository.requireSettled();
  const lines = await underMutex(home, async () => {
    const lost = await findLostHistory(repository, 'changed');
    return lost && answer(home, lost);
  });
  if (!lines) return { data: { changed: false }, text: ALL_WELL };
  const mayWrite = home.runsWakes;
  await (mayWrite ? transact : transactAsAnyone)(home, () => {});
  if (mayWrite && needsRecovery(home))
    await inSlot({ home }, WRITER, (landed) => lines.push(...landed.map(describeRecovery)));
  return { data: { changed: true, commit: await repository.head() }, text: lines.join('\n') };
}

const historyStatus = operation({
  name: 'history status',
  summary: 'Say whether git has taken back anything that selfsame committed, and what. Exits 1 if so.',
  help: {
    heading: 'review',
    group: 'When a reset, a switch or a revert has taken back what selfsame committed: status, restore, accept.',
  },
  parameters: {},
  async owner({ home: { repository } }) {
    repository.requireSettled();
    const lost = await lookForLostHistory(repository);
    if (!lost) return { data: { ok: true }, text: ALL_WELL };
    const { message, hint } = refusalFor(repository, lost);
    const paths = lost.departures.map(({ path }) => path);
    const data = { ok: false, cause: lost.cause, commit: lost.last.commit, lost: listLosses(lost), paths };
    return { data, text: `${message}\n${hint}`, failed: true };
  },
});

const historyRestore = operation({
  name: 'history restore',
  summary: 'Bring back what a reset, a switch, a rebase or a revert took from the home. Your own changes are kept.',
  parameters: {},
  owner: (owner) => decide(owner, restore),
});

const historyAccept = operation({
  name: 'history accept',
  summary: 'Go on from the history that the home has now. Spent money, a pause and actions that have run still count.',
  parameters: {},
  owner: (owner) => decide(owner, accept),
});

export const historyOperations = [historyStatus, historyRestore, historyAccept];
