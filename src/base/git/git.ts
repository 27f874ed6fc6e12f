// Runs git with a fixed configuration, so that neither the owner's settings nor a repository's can change what it does.

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { statfsSync } from 'node:fs';
import { unlessAbsent } from '../files/files.ts';
import { heldLockDescriptors } from '../files/locks.ts';
import { errorCode } from '../text/refusal.ts';
import { abilitiesOf, type GitAbilities, noGit } from './git-version.ts';

export interface GitOptions {
  /** The git folder, index, work tree and dates. Nothing else of the caller's environment reaches git. */
  env: Record<string, string | undefined>;
  cwd: string;
  input?: string | Buffer;
  /** Exit codes that are an answer and not a failure. */
  accept?: (code: number) => boolean;
  /** Throw if git reports a damaged repository. Git 2.34 may only print the damage and exit 0. */
  failsOnDamage?: true;
  /** Called if git has met damage, whether or not that made it fail. */
  onDamage?(): void;
}

export interface GitResult {
  code: number;
  stdout: Buffer;
  stderr: string;
  /** Stdout, trimmed. */
  text: string;
}

/** Settings on the command line outrank any config file, so no config file can make git run a program. */
const FIXED_CONFIG = [
  'core.hooksPath=/dev/null',
  // Before 2.36, `false` would be the name of a program to run.
  'core.fsmonitor=',
  'core.fsync=committed',
  // On macOS the default stops short of the disk.
  'core.fsyncMethod=fsync',
  'core.quotePath=false',
  'index.skipHash=false',
  'core.precomposeUnicode=true',
  'core.attributesFile=/dev/null',
  'log.showSignature=false',
  'protocol.allow=never',
  'gc.autoDetach=false',
].flatMap((setting) => ['-c', setting]);

const FIXED_ENV = {
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_AUTHOR_NAME: 'selfsame',
  GIT_AUTHOR_EMAIL: 'selfsame@localhost',
  GIT_COMMITTER_NAME: 'selfsame',
  GIT_COMMITTER_EMAIL: 'selfsame@localhost',
  LC_ALL: 'C',
};

/** What git says when it meets an object, a ref or an index that is damaged or gone. */
const DAMAGE =
  /^(error|fatal|warning): .*(is empty|corrupt|inflate: |bad (tree )?object|invalid object|not a tree object|hash mismatch|(unable to|could not|failed to) (read|unpack|parse) (tree|sha1|commit|object|[0-9a-f]{40})|bad config line|broken ref|reference broken|packed-refs|commit-graph|too small|non-monotonic|does not match index|invalid sha1 pointer|missing (blob|tree) object)/im;

/**
 * The error for a failed command, with the code `ENOSPC` if the disk is full. Git words that in several ways, and for a
 * ref or an index may give no reason at all, so the free space is checked too.
 */
function gitFailure(name: string | undefined, stderr: string, folder: string): Error {
  const isFull =
    /^(?!remote:).*(No space left|Out of diskspace|Disk quota exceeded)/m.test(stderr) ||
    (/(couldn't|unable to) write/i.test(stderr) && unlessAbsent(() => statfsSync(folder))?.bavail === 0);
  const advice =
    !isFull && DAMAGE.test(stderr) ? '\n`selfsame doctor` repairs a damaged home, or names the steps.' : '';
  return Object.assign(new Error(`git ${name} failed: ${stderr.trim()}${advice}`), isFull && { code: 'ENOSPC' });
}

const abilities = new Map<string | undefined, Promise<GitAbilities>>();

/**
 * Refuses a git that is too old. Only success is cached, so that a running daemon goes on once git has been upgraded.
 */
export function requireGit(PATH: string | undefined): Promise<GitAbilities> {
  const known = abilities.get(PATH);
  if (known) return known;
  const asked = run(['--version'], [], { env: { PATH }, cwd: '/', accept: () => true });
  const found = asked.then(({ text, stderr }) => abilitiesOf(text || stderr));
  abilities.set(PATH, found);
  found.catch(() => abilities.delete(PATH));
  return found;
}

export async function git(command: string[], options: GitOptions): Promise<GitResult> {
  const { syncsRefs } = await requireGit(options.env.PATH);
  return run(command, syncsRefs ? FIXED_CONFIG : [...FIXED_CONFIG, '-c', 'core.fsyncObjectFiles=true'], options);
}

function run(command: string[], config: string[], options: GitOptions): Promise<GitResult> {
  const name = command.find((word, index) => !/^-/.test(word) && !/^-[cC]$/.test(command[index - 1] ?? ''));
  return new Promise((resolve, reject) => {
    const child = spawn('git', [...config, ...command], {
      cwd: options.cwd,
      env: { ...FIXED_ENV, ...options.env },
      // Git gets its own process group, so that Ctrl-C cannot stop it in the middle of a commit.
      detached: true,
      stdio: [options.input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', ...heldLockDescriptors()],
    });
    const out: Buffer[] = [];
    let stderr = '';
    child.stdout?.on('data', (chunk: Buffer) => out.push(chunk));
    child.stderr?.on('data', (chunk: Buffer) => {
      stderr = (stderr + chunk).slice(-4000);
    });
    child.stdin?.on('error', () => {}).end(options.input);
    child.on('error', (error) => reject(errorCode(error) === 'ENOENT' ? noGit() : error));
    child.on('close', (status) => {
      const code = status ?? -1;
      const isDamaged = DAMAGE.test(stderr);
      if (isDamaged) options.onDamage?.();
      if ((code !== 0 && !options.accept?.(code)) || (isDamaged && options.failsOnDamage))
        return reject(gitFailure(name, stderr, options.cwd));
      const stdout = Buffer.concat(out);
      resolve({
        code,
        stdout,
        stderr,
        get text() {
          return stdout.toString().trim();
        },
      });
    });
  });
}

/** The fields of output that git ends with NUL bytes. */
export function splitZ(output: Buffer): string[] {
  return output.toString().split('\0').slice(0, -1);
}

export function blobId(bytes: Buffer): string {
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}
