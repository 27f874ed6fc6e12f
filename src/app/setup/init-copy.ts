// Where a new home keeps a copy of itself. The place is tried before the home is made, and gets its first copy at once.
import { existsSync, mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isInside, removeAll } from '../../base/files/files.ts';
import { ownersGit } from '../../base/git/owners-git.ts';
import { SECOND } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { publish } from '../../cluster/keeper/publish.ts';
import { originOf } from '../../cluster/remote/origin.ts';
import { makeBackup } from '../../features/night/backup.ts';
import type { CopySetting } from '../../features/night/other-copies.ts';
import type { Home, Runtime } from '../../kernel/home/home.ts';
import { expandTilde } from '../../kernel/home/state-folder.ts';
import { Secrets } from '../../kernel/secrets/secrets.ts';
import { remote } from '../../kernel/settings/remote-types.ts';

export type CopyPlaces = Partial<Record<CopySetting, string>>;

/** The home to be, and the folder from which relative paths count. */
export interface NewHome {
  root: string;
  folder: string;
  runtime: Runtime;
}

const TIMEOUT = 30 * SECOND;

const isUrl = (text: string) => /^[^/]+:/.test(text);

function pathOutside({ root, folder, runtime }: NewHome, given: string): string {
  const path = resolve(folder, expandTilde(runtime, given));
  if (isInside(path, root)) throw new Refusal(`${path} is inside the home, so a copy there would be lost with it.`);
  return path;
}

async function tryRemote(home: NewHome, given: string): Promise<string> {
  const address = isUrl(given) ? remote.read(given) : pathOutside(home, given);
  if (!address || new Secrets(new Map(), []).describeCommand(address))
    throw new Refusal(
      'The remote must be a path, or a git URL without a password or token in it, since it is committed.',
      "Use an SSH key or git's credential helper.",
    );
  const env = { ...home.runtime.env, GIT_TERMINAL_PROMPT: '0' };
  const timeout = AbortSignal.timeout(TIMEOUT);
  const refs = await ownersGit(env, ['ls-remote', '--', address], timeout).catch((error) => {
    const cause = timeout.aborted ? 'it gave no answer' : oneLine(error.stderr || explain(error), 300);
    throw new Refusal(`git cannot reach ${address}: ${cause}`, 'It must be a repository that needs no typed password.');
  });
  if (refs) throw new Refusal(`${address} is not empty.`, 'Name a new private repository, without a README.');
  return address;
}

/**
 * Tries a backup folder, and leaves nothing behind. Only the last folder may be missing, since a longer gap is likely a
 * disk that is not mounted.
 */
function tryFolder(home: NewHome, given: string): string {
  const path = pathOutside(home, given);
  if (!existsSync(dirname(path))) throw new Refusal(`${dirname(path)} does not exist.`, 'Is its disk mounted?');
  try {
    const made = mkdirSync(path, { recursive: true });
    removeAll(mkdtempSync(join(path, 'selfsame-trial-')));
    if (made) rmdirSync(path);
  } catch (error) {
    throw new Refusal(`No backup can be written in ${path}: ${explain(error)}`);
  }
  return path;
}

/** The settings for these places, or a refusal that says why one will not do. */
export async function tryPlaces(home: NewHome, given: { remote?: string; backup?: string }): Promise<CopyPlaces> {
  return {
    ...(given.remote && { 'sync.remote': await tryRemote(home, given.remote) }),
    ...(given.backup && { 'backup.folder': tryFolder(home, given.backup) }),
  };
}

/** The same for an answer that may be either. A path is a remote if it is a bare repository. */
export function tryAnswer(home: NewHome, answer: string): Promise<CopyPlaces> {
  const isRemote = isUrl(answer) || existsSync(resolve(home.folder, expandTilde(home.runtime, answer), 'objects/pack'));
  return tryPlaces(home, isRemote ? { remote: answer } : { backup: answer });
}

/** Returns what went wrong. Only a real push shows that a remote may be written. */
export async function makeFirstCopies(home: Home): Promise<string[]> {
  const faults: string[] = [];
  const origin = originOf(home, { longest: TIMEOUT });
  const note = (command: string) => (error: unknown) =>
    faults.push(
      `The home is made, but its first copy failed. Mend that, and run \`selfsame ${command}\`. ${explain(error)}`,
    );
  if (origin) await publish(home, origin).catch(note('sync'));
  if (home.settings['backup.folder']) await makeBackup(home).catch(note('backup'));
  return faults;
}
