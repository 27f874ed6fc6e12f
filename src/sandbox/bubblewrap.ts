import { execFile } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { findProgram, isInside } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import type { Settings } from '../home/setting-table.ts';
import { oneLine } from '../home/text.ts';

export interface SandboxStatus {
  mode: Settings['sandbox.mode'];
  active: boolean;
  /** What is in force or, if nothing is, why not and what would mend it. */
  detail: string;
}

/** What a sandboxed process sees. Anything not named here is read-only. Later lists override earlier ones. */
export interface Policy {
  /** Stands in for /tmp. */
  temporary: string;
  /** Paths that must stay visible even if they are under /tmp. */
  needed: string[];
  writable: string[];
  readOnly: string[];
  hidden: string[];
  /** The wake's own places, which may lie inside a hidden folder. */
  own: { readOnly: string[]; writable: string[] };
}

/** Without `--cap-drop`, root could remount the home. The PID namespace takes every child down with the engine. */
const ISOLATION = ['--unshare-pid', '--unshare-ipc', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];
const SYSTEM = ['--ro-bind', '/', '/', '--dev', '/dev', '--proc', '/proc'];

function findBubblewrap(home: Home): string | undefined {
  return findProgram('bwrap', home.runtime.env.PATH);
}

/** Tries it for real: bubblewrap can be installed and still be forbidden, as in many containers. */
export async function probeSandbox(home: Home): Promise<SandboxStatus> {
  const mode = home.settings['sandbox.mode'];
  const inactive = (detail: string) => ({ mode, active: false, detail });
  if (mode === 'off') return inactive('sandbox.mode is off');
  if (process.platform !== 'linux') return inactive('the sandbox needs Linux');
  const program = findBubblewrap(home);
  if (!program) return inactive('bubblewrap is not installed (on Debian and Ubuntu: apt install bubblewrap)');
  return new Promise((resolve) => {
    const trial = [...SYSTEM, ...ISOLATION, '/bin/sh', '-c', ':'];
    execFile(program, trial, { env: {}, timeout: 10_000 }, (error, _stdout, stderr) => {
      if (!error) return resolve({ mode, active: true, detail: 'bubblewrap' });
      resolve(
        inactive(`bubblewrap does not work here; it needs user namespaces (${oneLine(stderr || error.message, 200)})`),
      );
    });
  });
}

function existing(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
}

/** The words to put before a command. Bubblewrap writes the sandbox's first process id to descriptor 3. */
export function sandboxPrefix(home: Home, policy: Policy): string[] {
  const bind = (flag: string, paths: string[]) => existing(paths).flatMap((path) => [flag, path, path]);
  const underTmp = [...policy.needed, ...existing(policy.needed)]
    .filter((path) => isInside(path, '/tmp'))
    .map((path) => path.split('/').slice(0, 3).join('/'))
    .filter((path) => path.length > '/tmp/'.length);
  return [
    findBubblewrap(home) ?? 'bwrap',
    ...SYSTEM,
    ...['--bind', policy.temporary, '/tmp'],
    ...bind('--ro-bind', underTmp),
    ...bind('--bind', policy.writable),
    ...bind('--ro-bind', policy.readOnly),
    ...existing(policy.hidden).flatMap((path) => ['--size', '65536', '--tmpfs', path]),
    ...bind('--ro-bind', policy.own.readOnly),
    ...bind('--bind', policy.own.writable),
    ...ISOLATION,
    ...['--info-fd', '3', '--'],
  ];
}
