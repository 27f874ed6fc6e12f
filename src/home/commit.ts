import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Blob, fingerprint, type Mode, pruneAbove, readBlob, writeBlob } from './blob.ts';
import { lookAt, readJson, removeAll, writeWhole } from './files.ts';
import type { Entry, Repository } from './repository.ts';
import { WorkTree } from './work-tree.ts';

export type Author = 'agent' | 'owner' | 'selfsame';

/** A commit, written down whole before any file is touched. From then on a crash only delays it. */
interface Intent {
  message: string;
  author: Author;
  writes: { path: string; before: Entry; mode?: Mode; base64?: string }[];
}

function intentPath(repository: Repository): string {
  return join(repository.local, 'intent.json');
}

export function homeTree(repository: Repository): WorkTree {
  return new WorkTree(repository, repository.root, join(repository.local, 'index'));
}

export function hasUnfinishedCommit(repository: Repository): boolean {
  return existsSync(intentPath(repository));
}

/** Brings our index to the current commit, which the owner's own git may have moved. */
export async function followHead(repository: Repository): Promise<string | undefined> {
  const head = await repository.head();
  const tree = homeTree(repository);
  if (head && tree.commit !== head) {
    await tree.update(async () => {
      await tree.git(['read-tree', '--reset', head]);
      await tree.refresh();
      return head;
    });
  }
  return head;
}

/** Writes the files. Returns those that the owner has saved since the intent was made: the owner's text stays. */
function writeFiles(repository: Repository, intent: Intent): Map<string, Blob | undefined> {
  const overtaken = new Map<string, Blob | undefined>();
  const deletionsFirst = intent.writes.toSorted((one, other) => Number(!!one.mode) - Number(!!other.mode));
  for (const { path, before, mode, base64 = '' } of deletionsFirst) {
    const blob = mode && { mode, bytes: Buffer.from(base64, 'base64') };
    const full = join(repository.root, path);
    const current = fingerprint(readBlob(full));
    if (current === fingerprint(blob)) continue;
    if (current !== before || (blob && lookAt(full)?.isDirectory())) overtaken.set(path, blob);
    else if (blob) writeBlob(full, blob, join(repository.local, 'incoming'));
    else {
      rmSync(full);
      pruneAbove(repository.root, path);
    }
  }
  return overtaken;
}

async function stage(repository: Repository, paths: string[], overtaken: Map<string, Blob | undefined>): Promise<void> {
  const tree = homeTree(repository);
  const z = (lines: string[]) => lines.map((line) => `${line}\0`).join('');
  const onDisk = paths.filter((path) => !overtaken.has(path));
  await tree.git(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], z(onDisk));
  for (const [path, blob] of overtaken) {
    if (blob) await repository.isolated(['hash-object', '-w', '--stdin'], { input: blob.bytes });
    const entry = fingerprint(blob) ?? `0 ${'0'.repeat(40)}`;
    await tree.git(['update-index', '--replace', '-z', '--index-info'], z([`${entry}\t${path}`]));
  }
}

/** Keeps the owner's `git status` true. An editor that polls git holds the index's lock for a moment now and then. */
async function shareIndex(repository: Repository): Promise<void> {
  const index = join(repository.gitDir, 'index');
  for (let tries = 0; tries < 20 && existsSync(`${index}.lock`); tries++) await sleep(10);
  homeTree(repository).copyIndex(index);
}

async function carryOut(repository: Repository, intent: Intent, staged: string[], again: boolean): Promise<string> {
  const overtaken = writeFiles(repository, intent);
  const parent = await followHead(repository);
  const commit = await homeTree(repository).update(async () => {
    await stage(repository, [...intent.writes.map((write) => write.path), ...staged], overtaken);
    const tree = (await homeTree(repository).git(['write-tree'])).text;
    if (again && parent && tree === (await repository.git(['rev-parse', `${parent}^{tree}`])).text) return parent;
    const env = { GIT_AUTHOR_NAME: intent.author };
    const args = ['commit-tree', tree, ...(parent ? ['-p', parent] : [])];
    const made = (await repository.isolated(args, { input: intent.message, env })).text;
    await repository.git(['update-ref', '-m', 'selfsame', 'HEAD', made, parent ?? '']);
    return made;
  });
  await shareIndex(repository);
  rmSync(intentPath(repository));
  return commit;
}

/** Finishes the commit that a crash or a full disk cut short, if there is one. The caller holds the mutex. */
export async function finishCommit(repository: Repository): Promise<void> {
  if (!hasUnfinishedCommit(repository)) return;
  // We hold the mutex and our last commit died, so these can only be its leftovers.
  for (const name of ['HEAD', repository.branch()]) removeAll(join(repository.gitDir, `${name}.lock`));
  const intent = readJson<Intent>(intentPath(repository));
  if (intent) await carryOut(repository, intent, [], true);
  else rmSync(intentPath(repository));
}

interface Commit {
  message: string;
  author: Author;
  /** Undefined deletes. */
  writes?: Map<string, Blob | undefined>;
  /** Paths to take as they are on disk. */
  staged?: string[];
}

/** All of it or, until `finishCommit` runs, none of it. The caller holds the mutex. */
export function commit(repository: Repository, { message, author, writes = new Map(), staged = [] }: Commit) {
  const intent: Intent = {
    message: `${message.replaceAll('\0', '').trimEnd()}\n`,
    author,
    writes: [...writes].map(([path, blob]) => ({
      path,
      before: fingerprint(readBlob(join(repository.root, path))),
      mode: blob?.mode,
      base64: blob?.bytes.toString('base64'),
    })),
  };
  const path = intentPath(repository);
  writeWhole(path, JSON.stringify(intent), { durable: true, temporary: `${path}.tmp` });
  return carryOut(repository, intent, staged, false);
}
