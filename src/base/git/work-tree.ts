import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { constants, copyFileSync, existsSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lookAt, readBytes, syncToDisk } from '../files/files.ts';
import { type Blob, fingerprint, isReachable, readBlob } from './blob.ts';
import type { GitResult } from './git.ts';
import { type Entry, parseDifferences, type Repository } from './repository.ts';

/** A path that may differ from the index. Its size is known before it is read, so that a huge file never is. */
export interface Touched {
  path: string;
  before: Entry;
  /** `repository` is a folder with its own `.git`, which git cannot store as files. */
  kind: 'file' | 'gone' | 'repository';
  size: number;
}

/** How a work tree may differ from its index. */
export interface Scan {
  touched: Touched[];
  /** New files whose names are not UTF-8. */
  misnamed: Buffer[];
  /** Git could not look into some folder. */
  incomplete: boolean;
}

const CHECKSUM_BYTES = 20;
const checksumCache = new Map<string, { stamp: string; checksum: string | undefined }>();

export function homeTree(repository: Repository): WorkTree {
  return new WorkTree(repository, repository.root, join(repository.local, 'index'));
}

export function personalExcludeFile({ gitDir }: Repository): string {
  return join(gitDir, 'info', 'exclude');
}

/** The options that make a scan of the home pass over what its owner has told git to ignore there. */
export function homeExcludes(repository: Repository): string[] {
  const personal = personalExcludeFile(repository);
  return ['--exclude-per-directory=.gitignore', ...(existsSync(personal) ? [`--exclude-from=${personal}`] : [])];
}

/**
 * The checksum that ends a git index, if the rest of the file matches it. Git does not check that as it reads, and
 * nothing syncs these files, so after a power cut one can be empty, cut short or full of zeros.
 */
export function indexChecksum(path: string): string | undefined {
  const stats = lookAt(path);
  if (!stats) return undefined;
  const stamp = [stats.ino, stats.size, stats.ctimeMs].join();
  if (checksumCache.get(path)?.stamp !== stamp) {
    const bytes = readBytes(path) ?? Buffer.alloc(0);
    const checksum = bytes.subarray(-CHECKSUM_BYTES).toString('hex');
    if (checksumCache.size > 100) checksumCache.clear();
    checksumCache.set(path, {
      stamp,
      checksum: hash('sha1', bytes.subarray(0, -CHECKSUM_BYTES)) === checksum ? checksum : undefined,
    });
  }
  return checksumCache.get(path)?.checksum;
}

/**
 * A folder of files, with a git index that only the runtime uses: either the home itself, or a desk (the copy of the
 * home that a wake edits). The index records what the folder held at one commit of a `Repository`, and `scan` finds
 * what has changed since. The owner's own `.git/index` is a separate file.
 */
export class WorkTree {
  readonly root: string;
  readonly #repository: Repository;
  readonly #index: string;

  constructor(repository: Repository, root: string, index: string) {
    this.#repository = repository;
    this.root = root;
    this.#index = index;
  }

  git(args: string[], input?: string): Promise<GitResult> {
    const env = { GIT_WORK_TREE: this.root, GIT_INDEX_FILE: this.#index };
    return this.#repository.isolated(args, { cwd: this.root, env, input });
  }

  /**
   * The commit that the index holds. Undefined during an `update`, after a crash in one, and if the index is damaged.
   */
  get commit(): string | undefined {
    const [commit, checksum] = readBytes(`${this.#index}.commit`)?.toString().split(' ') ?? [];
    return checksum && checksum === indexChecksum(this.#index) ? commit : undefined;
  }

  #recordCommit(commit: string): void {
    writeFileSync(`${this.#index}.commit`, `${commit} ${indexChecksum(this.#index)}`);
  }

  /**
   * This tree, for a caller that holds no lock and so may not rebuild a damaged index. In place of a damaged index it
   * has none, and git then takes every file for changed.
   */
  readOnly(): WorkTree {
    return indexChecksum(this.#index) ? this : new WorkTree(this.#repository, this.root, `${this.#index}.none`);
  }

  /**
   * Runs `change`, which alters the index and returns the commit that the index then holds. The caller holds a lock.
   */
  async update(change: () => Promise<string>): Promise<string> {
    if (!this.commit) rmSync(this.#index, { force: true });
    rmSync(`${this.#index}.lock`, { force: true });
    this.forget();
    const commit = await change();
    this.#recordCommit(commit);
    return commit;
  }

  /** Records new time stamps, so that files which were only touched are not read again at every scan. */
  async refresh(): Promise<void> {
    const { commit } = this;
    rmSync(`${this.#index}.lock`, { force: true });
    await this.git(['update-index', '-q', '--refresh']);
    if (commit) this.#recordCommit(commit);
  }

  /** Marks the index as holding no known commit, so that the next `update` builds it afresh. */
  forget(): void {
    rmSync(`${this.#index}.commit`, { force: true });
  }

  /** Gives ordinary git a copy of the index, no newer than ours: git's change detection relies on that time stamp. */
  copyIndex(path: string, { durable = false } = {}): void {
    const temporary = `${this.#index}.copy`;
    const { atime, mtimeMs } = statSync(this.#index);
    copyFileSync(this.#index, temporary, constants.COPYFILE_FICLONE);
    utimesSync(temporary, atime, Math.floor(mtimeMs / 1000));
    if (durable) syncToDisk(temporary);
    renameSync(temporary, path);
  }

  async scan(excludes: string[]): Promise<Scan> {
    const [tracked, untracked] = await Promise.all([
      this.git(['diff-files', '--raw', '-z', '--ignore-submodules']),
      this.git(['ls-files', '--others', '-z', ...excludes]),
    ]);
    const names = untracked.stdout
      .toString('latin1')
      .split('\0')
      .slice(0, -1)
      .map((name) => Buffer.from(name, 'latin1'));
    const added = names.filter((name) => isUtf8(name)).map((name) => ({ path: name.toString(), before: null }));
    const folders = new Map<string, boolean>();
    return {
      touched: [...parseDifferences(tracked.stdout), ...added].map(({ path, before }) =>
        this.#classify(path, before, folders),
      ),
      misnamed: names.filter((name) => !isUtf8(name)),
      incomplete: /Permission denied/.test(tracked.stderr + untracked.stderr),
    };
  }

  /** `folders` caches `isReachable` for each folder, since thousands of files may share a few. */
  #classify(path: string, before: Entry, folders: Map<string, boolean>): Touched {
    if (path.endsWith('/')) return { path: path.slice(0, -1), before, kind: 'repository', size: 0 };
    if (!folders.has(dirname(path))) folders.set(dirname(path), isReachable(this.root, path));
    const stats = folders.get(dirname(path)) ? lookAt(join(this.root, path)) : undefined;
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return { path, before, kind: 'gone', size: 0 };
    return { path, before, kind: 'file', size: stats.size };
  }

  /** What a touched path holds now, and whether that really differs: a new time stamp alone is no change. */
  read(touched: Touched): { blob: Blob | undefined; changed: boolean } {
    const blob = touched.kind === 'file' ? readBlob(join(this.root, touched.path)) : undefined;
    return { blob, changed: fingerprint(blob) !== touched.before };
  }
}
