import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pruneAbove } from '../home/blob.ts';
import { lookAt, openUp, removeAll } from '../home/files.ts';
import { splitZ } from '../home/git.ts';
import type { Home } from '../home/home.ts';
import { type Touched, WorkTree } from '../home/work-tree.ts';
import { OBEYED_NAMES } from './zones.ts';

/** The working copy that a wake edits. It is kept between wakes, so that its cost follows what changed. */
export class Desk {
  readonly root: string;
  readonly tree: WorkTree;
  readonly #home: Home;
  readonly #inUse: string;

  constructor(home: Home, name = 'desk') {
    this.#home = home;
    this.root = home.state(name);
    this.#inUse = `${this.root}.in-use`;
    this.tree = new WorkTree(home.repository, this.root, `${this.root}.index`);
  }

  /** Makes the desk hold exactly `commit`, plus the ignored folders that earlier wakes built. */
  async lay(commit: string): Promise<void> {
    const checkOut = () =>
      this.tree.update(async () => {
        mkdirSync(this.root, { recursive: true });
        await this.tree.git(['read-tree', '--reset', '-u', commit]);
        return commit;
      });
    if (!this.tree.commit || existsSync(this.#inUse)) this.#wipe();
    try {
      await checkOut();
    } catch {
      this.#wipe();
      await checkOut();
    }
    writeFileSync(this.#inUse, '');
    this.#lendHistory(commit);
  }

  #wipe(): void {
    this.tree.forget();
    removeAll(this.root);
  }

  /** A throwaway `.git`, so that a wake can use `git log` and `git diff`. The runtime never reads it. */
  #lendHistory(commit: string): void {
    const gitDir = join(this.root, '.git');
    for (const folder of ['refs/heads', 'objects/info']) mkdirSync(join(gitDir, folder), { recursive: true });
    writeFileSync(join(gitDir, 'HEAD'), 'ref: refs/heads/desk\n');
    writeFileSync(join(gitDir, 'refs/heads/desk'), `${commit}\n`);
    writeFileSync(join(gitDir, 'objects/info/alternates'), `${join(this.#home.repository.gitDir, 'objects')}\n`);
    this.tree.copyIndex(join(gitDir, 'index'));
  }

  /** Only the home's own top `.gitignore` hides anything. */
  #ownersExcludes(): string[] {
    const patterns = this.#home.path('.gitignore');
    return existsSync(patterns) ? [`--exclude-from=${patterns}`] : [];
  }

  /** Every path that may have changed. */
  async scan(): Promise<Touched[]> {
    if (!lookAt(this.root)?.isDirectory() || !this.tree.commit) return [];
    const excludes = this.#ownersExcludes();
    // An ignored file stays on the desk, which these must not.
    excludes.push(...OBEYED_NAMES.map((name) => `--exclude=!/${name}`));
    let scan = await this.tree.scan(excludes).catch(() => undefined);
    const isLocked = ({ path, kind }: Touched) =>
      kind === 'file' && !((lookAt(join(this.root, path))?.mode ?? 0) & 0o400);
    if (!scan || scan.incomplete || scan.touched.some(isLocked)) {
      openUp(this.root);
      scan = await this.tree.scan(excludes);
    }
    const limit = this.#home.settings['limits.file'];
    const tooBigToCompare = scan.touched.some((file) => file.before && file.size > limit);
    if (tooBigToCompare) await this.tree.refresh();
    for (const [index, name] of scan.misnamed.entries()) {
      // A replacement character takes three bytes, so a long name has to be cut down to one of them.
      const readable = join(
        this.root,
        `${name}`.replace(/\uFFFD[^/]*/g, '\uFFFD').replace(/[^/]{60,}(?=\uFFFD)/g, 'long'),
      );
      mkdirSync(dirname(readable), { recursive: true });
      renameSync(
        Buffer.concat([Buffer.from(`${this.root}/`), name]),
        lookAt(readable) ? `${readable}.${index}` : readable,
      );
    }
    return (tooBigToCompare || scan.misnamed.length > 0 ? await this.tree.scan(excludes) : scan).touched;
  }

  /** Removes the new files among `touched`; `lay` restores the rest. If this fails, `lay` starts from nothing. */
  clear(touched: Pick<Touched, 'path' | 'before'>[]): void {
    if (!lookAt(this.root)?.isDirectory()) return;
    try {
      for (const { path } of touched.filter((file) => !file.before)) {
        removeAll(join(this.root, path));
        pruneAbove(this.root, path);
      }
      removeAll(join(this.root, '.git'));
      removeAll(this.#inUse);
    } catch {
      // The desk is still marked as in use.
    }
  }

  /** Keeps a desk that the gate could not read, so that the chain goes on and the work is not lost. */
  setAside(): void {
    const place = `${this.root}.unread`;
    removeAll(place);
    if (lookAt(this.root)) renameSync(this.root, place);
  }

  /** The files and folders on the desk that the owner's patterns hide. */
  async ignored(): Promise<string[]> {
    const excludes = this.#ownersExcludes();
    if (excludes.length === 0) return [];
    const { stdout } = await this.tree.git(['ls-files', '-z', '--others', '--ignored', '--directory', ...excludes]);
    return splitZ(stdout);
  }
}
