// The private copy of a workspace or a folder that an action runs on.

import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, readdirSync, readFileSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lookAt, removeAll, restorePermissions } from '../../base/files/files.ts';
import { formatCount, HOUR, MB, MINUTE } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { describeState } from '../../kernel/records/survey.ts';
import { requireSandbox } from '../../kernel/sandbox/sandbox.ts';
import { describeResult, script, withSandbox } from '../../kernel/sandbox/sandboxed-command.ts';
import { type Copy, openRequests } from './action-requests.ts';
import { clonePath } from './clones.ts';
import { inspect } from './inspect.ts';
import type { Action } from './settings.ts';

const COPY = { bytes: 200 * MB, files: 20_000 };
const EXIT = { noFolder: 'exit 71', tooBig: 'exit 72' };

/**
 * Copies the folder `$1` to `$2`. The script runs in the sandbox, so a link in the source leads to nothing that the
 * wake could not have read itself.
 */
const COPY_SCRIPT = script(`
cd "$1" 2> /dev/null || ${EXIT.noFolder}
{ tar --exclude=.git --exclude=node_modules -cf - . || : > "$TMPDIR/failed"; } | head -c ${COPY.bytes + 1} > "$TMPDIR/tar"
[ $(wc -c < "$TMPDIR/tar") -le ${COPY.bytes} ] || ${EXIT.tooBig}
[ ! -e "$TMPDIR/failed" ] && tar --no-same-owner -xf "$TMPDIR/tar" -C "$2"`);

export function copyPath(home: Home, id: string): string {
  return home.state('actions', id);
}

/** What an action's files are copied from, in words, if it has any. */
export function sourceOf({ workspace, folder }: Pick<Action, 'workspace' | 'folder'>): string | undefined {
  if (!workspace && !folder) return undefined;
  return `${folder ? `${folder} in ` : ''}${workspace ? `the workspace ${workspace}` : 'the home'}`;
}

/** The files of a copy. Links and the like are deleted unfollowed: an action would follow one to its own secrets. */
export function* plainFiles(root: string, inside = ''): Generator<string> {
  for (const name of readdirSync(join(root, inside), 'buffer').sort(Buffer.compare)) {
    const path = join(inside, name.toString());
    if (!isUtf8(name)) throw new Refusal(`An action takes no file whose name is not UTF-8, such as ${oneLine(path)}.`);
    const stats = lstatSync(join(root, path));
    if (stats.isDirectory()) yield* plainFiles(root, path);
    else if (stats.isFile()) yield path;
    else unlinkSync(join(root, path));
  }
}

function tooBig(what: string): Refusal {
  return new Refusal(
    `An action takes at most ${formatCount(COPY.files)} files and ${COPY.bytes / MB} MB; ${what} has more.`,
  );
}

/**
 * Counts and hashes a copy, and refuses one that is too big. The archive's size is no bound, since tar holds a file
 * once however many hard links it has.
 */
function measure(folder: string, what: string): Pick<Copy, 'files' | 'bytes' | 'digest'> {
  restorePermissions(folder);
  const hash = createHash('sha256');
  let files = 0;
  let bytes = 0;
  for (const file of plainFiles(folder)) {
    const { size, mode } = lstatSync(join(folder, file));
    bytes += size;
    if (++files > COPY.files || bytes > COPY.bytes) throw tooBig(what);
    hash.update(`${file}\0${mode & 0o100}\0${size}\0`).update(readFileSync(join(folder, file)));
  }
  return { files, bytes, digest: hash.digest('hex').slice(0, 16) };
}

/**
 * Copies the files that an action runs on to where no wake can reach them, so that what the owner approves is what
 * goes out. `self` is the desk, or the home when the owner asks.
 */
export async function copyActionFiles(home: Home, action: Action, id: string, self: string): Promise<Copy | null> {
  const { workspace, folder } = action;
  const what = sourceOf(action);
  if (!what) return null;
  const root = workspace ? clonePath(home, workspace) : self;
  const copy = copyPath(home, id);
  mkdirSync(copy, { recursive: true });
  const spec = { own: { read: [root], write: [copy] }, network: 'none' as const };
  const result = await withSandbox(home, await requireSandbox(home), spec, ({ run }) =>
    run({ command: COPY_SCRIPT, args: [join(root, folder ?? ''), copy], timeout: 2 * MINUTE }),
  );
  if (result.how === EXIT.noFolder) throw new Refusal(`This action runs on ${what}, and there is no such folder.`);
  if (result.how === EXIT.tooBig) throw tooBig(what);
  if (!result.passed) throw new Refusal(`The files of ${what} could not be copied (${describeResult(result)}).`);
  const state = workspace ? (await inspect(home, [workspace])).get(workspace)?.state : null;
  return { of: what, state: state ? describeState(state) : null, commit: state?.head ?? null, ...measure(copy, what) };
}

/**
 * Deletes the copies that a killed process left. A copy under an hour old stays, since its request may be about to be
 * recorded.
 */
export function clearStrayCopies(home: Home): void {
  const ids = listFolder(home.state('actions'));
  const open = ids.length > 0 ? openRequests(home).map(({ id }) => id) : [];
  for (const id of ids.filter((each) => !open.includes(each))) {
    if (Date.now() - (lookAt(copyPath(home, id))?.ctimeMs ?? 0) > HOUR) removeAll(copyPath(home, id));
  }
}
