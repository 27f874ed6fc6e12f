// Copies a home without writing to it. Hard links and git's alternates would not do: git touches the objects that it reuses.
import { constants, copyFileSync, mkdirSync, readlinkSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isInside, listFolder, lookAt, unlessAbsent } from '../../base/files/files.ts';
import { isReachable } from '../../base/git/blob.ts';
import { splitZ } from '../../base/git/git.ts';
import { homeExcludes, WorkTree } from '../../base/git/work-tree.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';

/** Beside a running daemon, a file may go between being listed and being copied. */
function copyFile(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  unlessAbsent(() => copyFileSync(from, to, constants.COPYFILE_FICLONE));
}

function copyMissing(from: string, to: string): void {
  for (const name of listFolder(from)) {
    if (lookAt(join(from, name))?.isDirectory()) copyMissing(join(from, name), join(to, name));
    else if (!lookAt(join(to, name))) copyFile(join(from, name), join(to, name));
  }
}

/** Git makes a new pack before it removes what is in it, so if the packs stayed the same, no object was missed. */
function copyObjects(from: string, to: string): void {
  const packs = () => listFolder(join(from, 'pack')).join();
  for (let before: string | undefined; before !== packs(); copyMissing(from, to)) before = packs();
}

/**
 * A link that leaves the home would let the drill write to the owner's files, so the copy gets its target's content, or
 * nothing.
 */
function copyLink(home: Home, copy: Home, path: string): void {
  const from = home.path(path);
  const to = copy.path(path);
  const target = readlinkSync(from);
  const real = unlessAbsent(() => realpathSync(from));
  if (isInside(resolve(dirname(to), target), copy.root) && isInside(real ?? home.root, home.root)) {
    mkdirSync(dirname(to), { recursive: true });
    symlinkSync(target, to);
  } else if (real && lookAt(real)?.isFile()) copyFile(real, to);
}

/**
 * Copies the home's history, and its files as they are now. What git ignores stays behind, as do git's settings and
 * remotes.
 */
export async function copyHome(home: Home, copy: Home): Promise<void> {
  const from = home.repository;
  const to = copy.repository;
  const head = await from.head();
  if (!head) throw new Refusal(`${home.root} has no commit.`, 'Get the home again with `git clone`.');
  mkdirSync(copy.root);
  await to.init();
  copyObjects(join(from.gitDir, 'objects'), join(to.gitDir, 'objects'));
  copyFile(join(from.gitDir, 'shallow'), join(to.gitDir, 'shallow'));
  await to.git(['update-ref', 'HEAD', head]);

  const tree = new WorkTree(to, home.root, join(to.local, 'original.index'));
  await tree.git(['read-tree', head]);
  const { stdout } = await tree.git(['ls-files', '-z', '--cached', '--others', ...homeExcludes(from)]);
  for (const path of splitZ(stdout)) {
    const stats = isReachable(home.root, path) ? lookAt(home.path(path)) : undefined;
    if (stats?.isSymbolicLink()) copyLink(home, copy, path);
    else if (stats?.isFile()) copyFile(home.path(path), copy.path(path));
  }
}
