// Mends a home's git repository after a power cut or a failing disk. Git syncs what selfsame commits, but by default not
// what the owner's own git writes, and it never replaces an object whose file exists, even if that is empty.

import { hash } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import {
  appendJsonLine,
  listFolder,
  lookAt,
  readBytes,
  readJsonLines,
  removeAll,
  writeWhole,
} from '../../base/files/files.ts';
import { blobIn, fingerprint } from '../../base/git/blob.ts';
import { splitZ } from '../../base/git/git.ts';
import type { Repository } from '../../base/git/repository.ts';
import { homeTree, indexChecksum } from '../../base/git/work-tree.ts';
import { plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { nameSome, oneLine, shellQuote } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { backupFolder, listBackups } from './backups.ts';
import { followHead, shareIndex } from './commit.ts';
import { ExtensionPoint } from './extension-point.ts';
import type { Home } from './home.ts';
import { readLastCommit } from './last-commit.ts';
import { hasCommit, shortBranch } from './lost-history.ts';

/** The git remotes that have a copy of the home. The advice on a damaged repository names the first. */
export const OTHER_COPIES = new ExtensionPoint<(home: Home) => string[]>('naming its remote', { isFromAll: true });

interface Repair {
  at: string;
  /** What was mended, a sentence each. */
  done: string[];
}

const logOf = ({ local }: Repository) => join(local, 'repairs.jsonl');

/** Most repairs are made with nobody watching, so they are kept for `doctor` to show. */
export function pastRepairs(repository: Repository): Repair[] {
  return readJsonLines<Repair>(logOf(repository));
}

const REF = /^([0-9a-f]{40}|ref: refs\/\S+)\n?$/;
const PACKED_REF = /^(# pack-refs with:.*|\^[0-9a-f]{40}|[0-9a-f]{40} refs\/[^\s\0]+)$/;
const ANY_CODE = { accept: () => true };

const textIn = ({ gitDir }: Repository, name: string) => readBytes(join(gitDir, name))?.toString();

function isBranchDamaged(repository: Repository, branch: string): boolean {
  const loose = textIn(repository, branch);
  if (loose !== undefined) return !REF.test(loose);
  // A branch that has had commits and is nowhere was lost. One that has had none is only new.
  const isPacked = textIn(repository, 'packed-refs')?.includes(` ${branch}\n`);
  return !isPacked && Boolean(lookAt(join(repository.gitDir, 'logs', branch)));
}

/** Whether the repository is known to be damaged. Starts no process. */
export function needsRepair(repository: Repository): boolean {
  const branch = repository.branch();
  if (lookAt(repository.damageMark)) return true;
  return branch ? isBranchDamaged(repository, branch) : !REF.test(textIn(repository, 'HEAD') ?? '');
}

/**
 * Fails if `head` or one of its folders is damaged, or anything that the owner's git has added since the runtime's last
 * commit. Until the next commit changes them, the files in the home can still replace those objects.
 */
export async function requireReadable(repository: Repository, head: string): Promise<void> {
  await repository.git(['ls-tree', '-r', '-d', head]);
  const last = readLastCommit(repository)?.commit;
  if (last && last !== head && (await hasCommit(repository, last)))
    await repository.git(['rev-list', '--verify-objects', '--quiet', head, `^${last}`, '--'], { failsOnDamage: true });
}

/** Nothing that is damaged is deleted, in case the owner can still get something out of it. */
function setAside(repository: Repository, path: string, name = basename(path)): void {
  mkdirSync(join(repository.local, 'damaged-files'), { recursive: true });
  renameSync(path, join(repository.local, 'damaged-files', name));
}

/**
 * Mends `.git/config`. Only zero bytes count as damage. Anything else that git cannot read there is the owner's typing,
 * and git names the line.
 */
function mendConfig(repository: Repository): string[] {
  const path = join(repository.gitDir, 'config');
  const bytes = readBytes(path);
  if (!bytes?.includes(0)) return [];
  const whole = bytes.subarray(0, bytes.lastIndexOf('\n', bytes.indexOf(0)) + 1);
  setAside(repository, path);
  writeWhole(path, whole, { durable: true });
  return ['Cut .git/config off where its damage began. Your own git may need its remotes added again.'];
}

function mendHead(repository: Repository): string[] {
  if (REF.test(textIn(repository, 'HEAD') ?? '')) return [];
  const branch = readLastCommit(repository)?.branch ?? 'refs/heads/main';
  writeWhole(join(repository.gitDir, 'HEAD'), `ref: ${branch}\n`, { durable: true });
  return [`Put HEAD back on ${shortBranch(branch)}.`];
}

function mendPackedRefs(repository: Repository): string[] {
  const text = textIn(repository, 'packed-refs') ?? '';
  const whole = text
    .split('\n')
    .slice(0, -1)
    .filter((line) => PACKED_REF.test(line));
  const mended = whole.map((line) => `${line}\n`).join('');
  if (mended === text) return [];
  setAside(repository, join(repository.gitDir, 'packed-refs'));
  writeWhole(join(repository.gitDir, 'packed-refs'), mended, { durable: true });
  return ['Took the damaged lines out of packed-refs.'];
}

function isLooseObjectWhole(path: string, id: string): boolean {
  try {
    return hash('sha1', process.getBuiltinModule('node:zlib').inflateSync(readBytes(path) ?? '')) === id;
  } catch {
    return false;
  }
}

function setAsideLooseObjects(repository: Repository): string[] {
  const objects = join(repository.gitDir, 'objects');
  const damaged = listFolder(objects)
    .flatMap((folder) =>
      listFolder(join(objects, folder)).map((name) => ({ id: folder + name, path: join(objects, folder, name) })),
    )
    .filter(({ id, path }) => /^[0-9a-f]{40}$/.test(id) && lookAt(path) && !isLooseObjectWhole(path, id));
  for (const { id, path } of damaged) setAside(repository, path, id);
  return damaged.length > 0 ? [`Set aside ${plural(damaged.length, 'damaged object')}.`] : [];
}

async function mendPacks(repository: Repository): Promise<string[]> {
  const folder = join(repository.gitDir, 'objects', 'pack');
  const done: string[] = [];
  for (const name of listFolder(folder).filter((each) => each.endsWith('.pack'))) {
    const pack = join(folder, name);
    if ((await repository.git(['verify-pack', pack], ANY_CODE)).code === 0) continue;
    for (const other of ['idx', 'rev', 'bitmap']) removeAll(pack.replace(/pack$/, other));
    if ((await repository.git(['index-pack', pack], ANY_CODE)).code === 0) done.push(`Indexed ${name} again.`);
    else {
      const input = readBytes(pack);
      setAside(repository, pack);
      await repository.git(['unpack-objects', '-q', '-r'], { input, ...ANY_CODE });
      done.push(`Set aside the damaged ${name}, and kept what could be read of it.`);
    }
  }
  return done;
}

/** Whether git has every object that this commit and its history need. */
async function isWhole(repository: Repository, commit: string): Promise<boolean> {
  return (await repository.git(['rev-list', '--objects', '--quiet', commit, '--'], ANY_CODE)).code === 0;
}

/** An index lists files and folders that were committed. Those that git has lost are stored again from the working tree. */
async function storeAgain(repository: Repository, index: string): Promise<void> {
  if (!indexChecksum(index)) return;
  const env = { GIT_INDEX_FILE: index, GIT_WORK_TREE: repository.root };
  const listed = splitZ((await repository.isolated(['ls-files', '--stage', '-z'], { env })).stdout);
  const input = listed.map((line) => `${line.slice(7, 47)}\n`).join('');
  const answers = (await repository.git(['cat-file', '--batch-check'], { input })).text.split('\n');
  for (const line of listed.filter((_, at) => answers[at]?.endsWith(' missing'))) {
    const blob = blobIn(repository.root, line.slice(line.indexOf('\t') + 1));
    if (blob && fingerprint(blob) === line.slice(0, 47))
      await repository.isolated(['hash-object', '-w', '--stdin'], { input: blob.bytes });
  }
  // Writes the trees from a fresh index, which has no cached trees. Git then stores every folder, even if it has the
  // top one.
  const fresh = { env: { ...env, GIT_INDEX_FILE: join(repository.local, 'repair.index') } };
  removeAll(fresh.env.GIT_INDEX_FILE);
  await repository.isolated(['update-index', '-z', '--index-info'], {
    ...fresh,
    input: listed.map((line) => `${line}\0`).join(''),
  });
  await repository.isolated(['write-tree', '--missing-ok'], { ...fresh, ...ANY_CODE });
  removeAll(fresh.env.GIT_INDEX_FILE);
}

async function fetchFromBackup(home: Home): Promise<string[]> {
  if (!home.findInState()) return [];
  for (const { path } of listBackups(home, backupFolder(home))) {
    const { code } = await home.repository.git(['bundle', 'unbundle', path], ANY_CODE);
    if (code === 0) return [`Took what was missing from the backup ${path}.`];
  }
  return [];
}

function lastLogged(repository: Repository, ref: string): string | undefined {
  return [...(textIn(repository, join('logs', ref)) ?? '').matchAll(/^\w{40} ([0-9a-f]{40}) /gm)].at(-1)?.[1];
}

function writeRef(repository: Repository, ref: string, commit: string): void {
  const temporary = join(repository.local, 'incoming');
  writeWhole(join(repository.gitDir, ref), `${commit}\n`, { durable: true, temporary });
}

/**
 * Mends the owner's other branches, tags, stash and remote branches. A ref whose file cannot be read holds nothing to
 * lose.
 */
async function mendOtherRefs(repository: Repository): Promise<string[]> {
  const done: string[] = [];
  for (const name of readdirSync(join(repository.gitDir, 'refs'), { recursive: true, encoding: 'utf8' })) {
    const ref = `refs/${name}`;
    const path = join(repository.gitDir, ref);
    if (ref === repository.branch() || ref.endsWith('.lock') || !lookAt(path)?.isFile()) continue;
    if (REF.test(textIn(repository, ref) ?? '')) continue;
    setAside(repository, path, ref.replaceAll('/', '-'));
    const logged = lastLogged(repository, ref);
    const isKnown = logged && (await isWhole(repository, logged));
    if (isKnown) writeRef(repository, ref, logged);
    done.push(isKnown ? `Put ${ref} back at ${logged.slice(0, 7)}.` : `Set aside the unreadable ${ref}.`);
  }
  return done;
}

/**
 * A branch that is unreadable goes back to the newest commit that it is known to have had. So does one whose newest
 * commits are the owner's and are damaged: their files are still there, and are committed again as edits by hand.
 */
async function mendBranch(repository: Repository): Promise<string[]> {
  const branch = repository.branch();
  if (!branch) return [];
  const isDamaged = isBranchDamaged(repository, branch);
  const head = isDamaged ? undefined : await repository.head();
  if (!isDamaged && (!head || (await isWhole(repository, head)))) return [];

  const noted = readLastCommit(repository);
  const last = (noted?.branch ?? branch) === branch ? noted?.commit : undefined;
  const logged = lastLogged(repository, branch);
  // The reflog is not synced either, so it may end before the runtime's last commit.
  const isLoggedLater = isDamaged && logged && !(last && (await repository.isAncestor(logged, last)));
  let commit = isDamaged && last && (await hasCommit(repository, last)) ? last : undefined;
  if (isLoggedLater && (await isWhole(repository, logged))) commit = logged;
  else if (!isDamaged && last && (await isWhole(repository, last))) commit = last;
  if (!commit) return [];
  writeRef(repository, branch, commit);
  return [`Put the branch ${shortBranch(branch)} back at ${commit.slice(0, 7)}. No file in the home was changed.`];
}

/** What `git fsck` finds wrong, if anything. */
async function complaints(repository: Repository): Promise<string | undefined> {
  const { code, text, stderr } = await repository.git(['fsck', '--no-dangling', '--no-progress'], ANY_CODE);
  const lines = `${text}\n${stderr}`.split('\n').filter((line) => /^(missing|error|fatal|bad)/.test(line));
  return code === 0
    ? undefined
    : nameSome(
        lines.map((line) => oneLine(line, 150)),
        3,
      ) || `git fsck exited ${code}`;
}

export async function isRepositoryWhole(repository: Repository): Promise<boolean> {
  return !needsRepair(repository) && !(await complaints(repository));
}

async function stepsFor(home: Home, found: string): Promise<string> {
  const { repository } = home;
  const branch = shellQuote(shortBranch(repository.branch()));
  const broken = /error: (refs\/\S+): invalid sha1 pointer/.exec(found)?.[1];
  const head = await repository.head().catch(() => undefined);
  if (broken && head && (await isWhole(repository, head)))
    return `The agent's history is whole, but ${broken} is damaged. Remove it with \`rm ${shellQuote(join(repository.gitDir, broken))}\`, and run \`selfsame doctor\` again.`;
  const remote = shellQuote(OTHER_COPIES.collect(home, (find) => find(home))[0] ?? 'OTHER_COPY');
  return [
    `The git repository is damaged, and this machine has no copy of what it lacks: ${found}.`,
    `If a remote, a clone or a bundle has that, run in ${home.root}:`,
    `\`git clone --bare --no-local ${remote} .git/rescue && cp -f .git/rescue/objects/pack/* .git/objects/pack/ && rm -rf .git/rescue && selfsame doctor\`.`,
    'If none has, keep every file and begin a new history:',
    `\`mv .git/objects .git/old-objects && mkdir .git/objects && rm -rf .git/index .git/logs .git/packed-refs .git/refs/* && git symbolic-ref HEAD refs/heads/${branch} && git add -A && git commit -m 'Begin again' && selfsame history accept\`.`,
  ].join(' ');
}

async function mendObjects(home: Home): Promise<string[]> {
  const { repository } = home;
  // These files are caches, and git writes them again.
  for (const name of ['info/commit-graph', 'info/commit-graphs', 'pack/multi-pack-index'])
    removeAll(join(repository.gitDir, 'objects', name));
  const done = [...setAsideLooseObjects(repository), ...(await mendPacks(repository))];
  const input = readLastCommit(repository)?.text;
  if (input) await repository.git(['hash-object', '-t', 'commit', '-w', '--stdin'], { input });
  for (const folder of [repository.local, repository.gitDir]) await storeAgain(repository, join(folder, 'index'));
  const tip = (await repository.head()) ?? readLastCommit(repository)?.commit;
  if (tip && !(await isWhole(repository, tip))) done.push(...(await fetchFromBackup(home)));
  done.push(...(await mendBranch(repository)), ...(await mendOtherRefs(repository)));

  const head = await repository.head();
  if (!head || !(await isWhole(repository, head))) return done;
  homeTree(repository).forget();
  await followHead(repository);
  await shareIndex(repository);
  // Drops the reflog's entries for commits that are lost. Git reads the index for this.
  const keepAll = ['--expire=never', '--expire-unreachable=never'];
  await repository.git(['reflog', 'expire', '--all', '--stale-fix', ...keepAll], ANY_CODE);
  return done;
}

/**
 * Checks every object, and mends what it can without changing a file of the home. Returns what is still wrong, with the
 * steps that the owner has to take. The caller holds the mutex.
 */
export async function repairRepository(home: Home): Promise<string | undefined> {
  const { repository } = home;
  try {
    const done = [...mendConfig(repository), ...mendHead(repository), ...mendPackedRefs(repository)];
    const branch = repository.branch();
    const isDamaged = (branch && isBranchDamaged(repository, branch)) || (await complaints(repository));
    if (isDamaged) done.push(...(await mendObjects(home)));
    const found = isDamaged && (await complaints(repository));
    if (isDamaged && !found && done.length === 0)
      done.push('Made again what git had lost, from the files in the home.');
    if (done.length > 0) appendJsonLine(logOf(repository), { at: iso(home.now()), done });
    return found ? await stepsFor(home, found) : undefined;
  } finally {
    removeAll(repository.damageMark);
  }
}

/**
 * Runs `work`, with a repair first if git is known to be damaged, or afterwards and once more if `work` finds that out.
 * A caller who does not hold the mutex gives a `repair` that takes it.
 */
export async function withRepair<T>(home: Home, work: () => Promise<T>, repair = repairRepository): Promise<T> {
  if (!needsRepair(home.repository)) {
    try {
      return await work();
    } catch (error) {
      if (!needsRepair(home.repository)) throw error;
    }
  }
  const fault = await repair(home);
  // Damage in old history need not stop the agent.
  return work().catch((error) => Promise.reject(fault && !(error instanceof Refusal) ? new Refusal(fault) : error));
}
