import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isInside, lookAt, readBytes } from '../../base/files/files.ts';
import { formatCount } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { type Directive, describeDirective, isOpen } from '../../kernel/directives/directives.ts';
import type { Home } from '../../kernel/home/home.ts';
import { expandTilde, userHome } from '../../kernel/home/state-folder.ts';
import { realPaths } from '../../kernel/sandbox/places.ts';

/** A project's directives reach Claude Code through a hook, which cuts its output at 10,000 characters. */
export const PROJECT_CHARACTERS = 9000;

/** An entry's length with the blank line that follows it. */
export const entryLength = (entry: string) => entry.length + 2;

const real = (path: string) => realPaths([path])[0] ?? path;

/**
 * A project's folder as a directive stores it: starting with `~/` where it can, so that it still holds on another
 * machine.
 */
export function nameProject({ runtime }: Home, given: string): string {
  const path = real(resolve(expandTilde(runtime, given)));
  if (given.trim() === '' || /\p{Cc}/u.test(path) || !lookAt(path)?.isDirectory())
    throw new Refusal(
      `The project \`${oneLine(given)}\` is not a folder.`,
      'Give its path, or `.` for the current one.',
    );
  const own = real(userHome(runtime));
  return isInside(path, own) ? `~/${relative(own, path)}` : path;
}

/** Undefined for a directive that holds everywhere. So does one whose project, written by hand, is not a path. */
export function folderOf({ runtime }: Home, { project }: Pick<Directive, 'project'>): string | undefined {
  const path = expandTilde(runtime, project ?? '');
  return isAbsolute(path) ? real(resolve(path)) : undefined;
}

/** For a folder in a git worktree, the same folder in the checkout that the worktree belongs to. */
function inMainCheckout(folder: string): string[] {
  for (let root = folder; root !== dirname(root); root = dirname(root)) {
    const stats = lookAt(join(root, '.git'));
    if (!stats) continue;
    const pointer = stats.isFile() ? readBytes(join(root, '.git'))?.toString() : '';
    const main = /^gitdir: (.+)\/\.git\/worktrees\/[^/]+$/m.exec(pointer ?? '')?.[1];
    return main ? [join(real(resolve(root, main)), relative(root, folder))] : [];
  }
  return [];
}

/** The open directives of the projects at or around a folder. */
export function scopedTo(home: Home, directives: Directive[], folder: string): Directive[] {
  const places = [real(folder), ...inMainCheckout(real(folder))];
  return directives.filter((directive) => {
    const project = isOpen(directive) && folderOf(home, directive);
    return project && places.some((place) => isInside(place, project));
  });
}

/** Checks the size of each project in which `added` would apply, nested ones too. */
export function projectSizeProblem(home: Home, directives: Directive[], added: Directive): string | undefined {
  const own = folderOf(home, added);
  for (const folder of new Set(directives.flatMap((each) => folderOf(home, each) ?? []))) {
    if (!own || !isInside(folder, own)) continue;
    const length = scopedTo(home, directives, folder).reduce(
      (sum, each) => sum + entryLength(describeDirective(each)),
      0,
    );
    if (length > PROJECT_CHARACTERS)
      return `the directives for ${folder} have ${formatCount(length)} characters, and one project may have ${formatCount(PROJECT_CHARACTERS)}`;
  }
  return undefined;
}
