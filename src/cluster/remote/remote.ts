import { mkdirSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { lookAt, removeAll } from '../../base/files/files.ts';
import { acquire } from '../../base/files/locks.ts';
import { ownersGit } from '../../base/git/owners-git.ts';
import { Repository } from '../../base/git/repository.ts';
import { formatDuration, MINUTE } from '../../base/text/quantity.ts';
import { explain, Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { expandTilde } from '../../kernel/home/state-folder.ts';
import { NAME } from '../../kernel/settings/record-types.ts';

const FIXED = ['core.hooksPath=/dev/null', 'core.fsmonitor=', 'gc.autoDetach=false'].flatMap((setting) => [
  '-c',
  setting,
]);

export const FETCH = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head', '--refmap='];
export const PUSH = ['push', '--quiet', '--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];

export const NO_ANSWER = 'it gave no answer';

/** When to give up on a git command that talks to a remote. */
export interface RemoteLimits {
  signal?: AbortSignal;
  /** The time limit for one command. `night.timeout` applies if that is shorter. */
  longest?: number;
}

/** A git remote, reached with the owner's own credentials and with no hook. */
export class Remote {
  readonly name: string;
  readonly #home: Home;
  readonly #limits: RemoteLimits;

  constructor(home: Home, name: string, limits: RemoteLimits = {}) {
    this.name = name;
    this.#home = home;
    this.#limits = limits;
  }

  /** The remote's URL or absolute path, which also works from another repository. */
  async address(): Promise<string> {
    const { runtime, root } = this.#home;
    if (!NAME.test(this.name)) return expandTilde(runtime, this.name);
    const url = await ownersGit(runtime.env, ['-C', root, 'ls-remote', '--get-url', '--', this.name]);
    return isAbsolute(url) || url.includes(':') ? url : this.#home.path(url);
  }

  /** Runs a git command against the remote, from the home or from one of its caches. */
  async git(command: string[], refs: string[], cache?: Repository): Promise<string> {
    const { root, runtime, settings } = this.#home;
    const { signal, longest = 2 ** 31 - 1 } = this.#limits;
    const limit = Math.min(settings['night.timeout'], longest);
    const timeout = AbortSignal.timeout(limit);
    // In a cache, one sender's broken object must not keep out the others'.
    const place = cache
      ? ['--git-dir', cache.gitDir, '-c', 'gc.pruneExpire=now', '-c', 'fetch.fsckObjects=false']
      : ['-C', root, '-c', 'gc.auto=0', '-c', 'fetch.fsckObjects=true'];
    try {
      const target = cache ? await this.address() : expandTilde(runtime, this.name);
      const env = { ...runtime.env, GIT_TERMINAL_PROMPT: '0' };
      const stop = AbortSignal.any([timeout, ...(signal ? [signal] : [])]);
      return await ownersGit(env, [...place, ...FIXED, ...command, '--', target, ...refs], stop);
    } catch (error) {
      const cause = timeout.aborted
        ? `${NO_ANSWER} in ${formatDuration(limit)}`
        : (error as { stderr?: string }).stderr || explain(error);
      // A lock that a killed git left would otherwise stand for ever.
      if (cache && cause.includes(cache.gitDir)) removeAll(cache.gitDir);
      throw new Refusal(
        `git ${command[0]} to ${this.name} failed: ${oneLine(this.#home.secrets().redact(cause), 300)}`,
      );
    }
  }

  /** The commit at each of these refs, or undefined where the remote lacks the ref. */
  async refs(...names: string[]): Promise<(string | undefined)[]> {
    const lines = (await this.git(['ls-remote'], names)).split('\n');
    return names.map((name) => lines.find((line) => line.endsWith(`\t${name}`))?.split('\t')[0]);
  }
}

/** A bare repository in the state folder, for fetching what others have written. Removing it loses nothing. */
export async function openCache(home: Home, name: string): Promise<Repository> {
  const path = home.state('fetched', `${name}.git`);
  const cache = new Repository(path, home.runtime, path);
  if (lookAt(`${path}/objects/pack`)) return cache;
  removeAll(path);
  mkdirSync(path, { recursive: true });
  await cache.git(['init', '--quiet', '--bare', '--template=', '--object-format=sha1']);
  return cache;
}

export async function underLock<T>(home: Home, name: 'remote' | 'bifrost', work: () => Promise<T>): Promise<T> {
  const lock = await acquire(home.lockPath(name), 2 * MINUTE);
  if (!lock) throw new Refusal(`Another selfsame process is using the ${name}.`, undefined, 'busy');
  try {
    return await work();
  } finally {
    lock.release();
  }
}
