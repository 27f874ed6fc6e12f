import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { listFolder, lookAt, openUp, removeAll } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { formatCount, HOUR, MB, MINUTE } from '../home/quantity.ts';
import { Refusal } from '../home/refusal.ts';
import type { Action } from '../home/work-settings.ts';
import { requireSandbox } from '../sandbox/sandbox.ts';
import { describeResult, errand, script } from '../wake/errand.ts';
import { describeState } from '../wake/survey.ts';
import { type Copy, openRequests } from './action-requests.ts';
import { clonePath } from './clones.ts';
import { inspect } from './inspect.ts';

const COPY = { bytes: 200 * MB, files: 20_000 };
const EXIT = { noFolder: 'exit 71', tooBig: 'exit 72' };

/** It runs in the sandbox, so a link in the source leads to nothing that the wake could not have read itself. */
const FREEZE = script(`
cd "$1" 2> /dev/null || ${EXIT.noFolder}
{ tar --exclude=.git --exclude=node_modules -cf - . || : > "$TMPDIR/failed"; } | head -c ${COPY.bytes + 1} > "$TMPDIR/tar"
[ $(wc -c < "$TMPDIR/tar") -le ${COPY.bytes} ] || ${EXIT.tooBig}
[ ! -e "$TMPDIR/failed" ] && tar --no-same-owner -xf "$TMPDIR/tar" -C "$2"`);

export function copyPath(home: Home, id: string): string {
  return home.state('actions', id);
}

/** The files of a copy, sorted. Links and the like are deleted: an action would follow one to its own secrets. */
export function plainFiles(folder: string): string[] {
  const files: string[] = [];
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files.push(relative(folder, path));
    else if (!entry.isDirectory()) removeAll(path);
  }
  return files.sort();
}

function measure(folder: string): Pick<Copy, 'files' | 'bytes' | 'digest'> {
  openUp(folder);
  const files = plainFiles(folder);
  if (files.length > COPY.files) throw new Refusal(`An action takes at most ${formatCount(COPY.files)} files.`);
  const hash = createHash('sha256');
  let bytes = 0;
  for (const file of files) {
    const content = readFileSync(join(folder, file));
    hash.update(`${file}\0${lstatSync(join(folder, file)).mode & 0o100}\0${content.length}\0`).update(content);
    bytes += content.length;
  }
  return { files: files.length, bytes, digest: hash.digest('hex').slice(0, 16) };
}

/**
 * Copies the files that an action runs on to where no wake can reach them, so that what the owner approves is what
 * goes out. `self` is the desk, or the home when the owner asks.
 */
export async function freeze(home: Home, action: Action, id: string, self: string): Promise<Copy | null> {
  const { workspace, folder } = action;
  if (!workspace && !folder) return null;
  const root = workspace ? clonePath(home, workspace) : self;
  const what = `${folder ? `${folder} in ` : ''}${workspace ? `the workspace ${workspace}` : 'the home'}`;
  const copy = copyPath(home, id);
  mkdirSync(copy, { recursive: true });
  const site = { own: { read: [root], write: [copy] }, network: 'none' as const };
  const result = await errand(home, await requireSandbox(home), site, ({ run }) =>
    run({ command: FREEZE, args: [join(root, folder ?? ''), copy], timeout: 2 * MINUTE }),
  );
  if (result.how === EXIT.noFolder) throw new Refusal(`This action runs on ${what}, and there is no such folder.`);
  if (result.how === EXIT.tooBig) throw new Refusal(`An action takes at most ${COPY.bytes / MB} MB; ${what} has more.`);
  if (!result.passed) throw new Refusal(`The files of ${what} could not be copied (${describeResult(result)}).`);
  const state = workspace ? ((await inspect(home, [workspace])).get(workspace)?.state ?? null) : undefined;
  const of = state === undefined ? what : `${what} (${describeState(state)})`;
  return { of, commit: state?.head ?? null, ...measure(copy) };
}

/** Those that a killed process left. A young one may be about to get its record. */
export function clearStrayCopies(home: Home): void {
  const ids = listFolder(home.state('actions'));
  const open = ids.length > 0 ? openRequests(home).map(({ id }) => id) : [];
  for (const id of ids.filter((each) => !open.includes(each))) {
    if (Date.now() - (lookAt(copyPath(home, id))?.ctimeMs ?? 0) > HOUR) removeAll(copyPath(home, id));
  }
}
