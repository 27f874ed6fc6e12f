// Identifies processes across restarts of the runtime, and kills those that a launched program has left behind.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { listFolder } from '../files/files.ts';

/** A process id with the time at which the process started. The system reuses ids, but never such a pair. */
export interface ProcessIdentity {
  pid: number;
  started: string;
}

interface ProcStat {
  pid: number;
  parent: number;
  session: number;
  ticks: number;
}

const LINUX = process.platform === 'linux';

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'latin1');
  } catch {
    return '';
  }
}

/**
 * Runs `ps` in a fixed locale and time zone, so that a terminal and a service read the same start time for a process.
 */
function ps(...args: string[]): string {
  try {
    const env = { LC_ALL: 'C', TZ: 'UTC0' };
    return execFileSync('/bin/ps', args, { env, encoding: 'utf8', maxBuffer: 2 ** 26, stdio: 'pipe' }).trim();
  } catch {
    return '';
  }
}

/** Undefined for a process that is gone, or dead and not yet collected. */
function readStat(pid: number): ProcStat | undefined {
  const stat = readProc(`${pid}/stat`);
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (!stat || fields[0] === 'Z') return undefined;
  return { pid, parent: Number(fields[1]), session: Number(fields[3]), ticks: Number(fields[19]) };
}

function bootId(): string {
  return readProc('sys/kernel/random/boot_id').trim();
}

/** A process's start time on a system without /proc. Undefined for a process that is gone or a zombie. */
export function startByPs(pid: number): string | undefined {
  return /^[^Z\s]\S*\s+(.+)/.exec(ps('-o', 'stat=', '-o', 'lstart=', '-p', String(pid)))?.[1];
}

export function identify(pid: number): ProcessIdentity | undefined {
  const procStat = LINUX ? readStat(pid) : undefined;
  const started = LINUX ? procStat && `${bootId()} ${procStat.ticks}` : startByPs(pid);
  return started ? { pid, started } : undefined;
}

export function isAlive(identity: ProcessIdentity): boolean {
  return identify(identity.pid)?.started === identity.started;
}

/** A negative id names a process group. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    if (Math.abs(pid) > 1) process.kill(pid, name);
  } catch {
    // The process has ended already.
  }
}

export async function killAndWait(identity: ProcessIdentity): Promise<void> {
  for (let tries = 0; tries < 1000 && isAlive(identity); tries++) {
    signal(identity.pid, 'SIGKILL');
    await sleep(tries < 10 ? 1 : 10);
  }
}

/**
 * How to recognise the processes that one launch of a program started, even after the runtime that launched it has
 * died. A wake's run folder stores this as `launch`.
 */
export interface LaunchIdentity {
  /** A `NAME=value` that is unique to the launch, in the environment that its processes inherit. */
  mark: string;
  /** The runtime's process that made the launch. No older process can belong to the launch. */
  launcher: ProcessIdentity | undefined;
  /** The first process, which leads a session of its own. */
  leader?: ProcessIdentity;
}

/**
 * The processes of a launch, from `ps` lines of the form `PID PARENT GROUP COMMAND ENVIRONMENT`. macOS may withhold the
 * environment of its own programs, so processes are also found by their parent and their group.
 */
export function leftoversInTable(table: string, mark: string, group: number | undefined): number[] {
  const rows = table.split('\n').map((line) => {
    const [pid = 0, parent = 0, ownGroup] = line.trim().split(/\s+/, 3).map(Number);
    return { pid, parent, isOurs: (group !== undefined && ownGroup === group) || `${line} `.includes(` ${mark} `) };
  });
  const found = new Set(rows.filter(({ pid, isOurs }) => isOurs && pid !== process.pid).map(({ pid }) => pid));
  for (const each of found) for (const { pid, parent } of rows) if (parent === each) found.add(pid);
  return [...found];
}

function findLeftovers({ mark, launcher, leader }: LaunchIdentity): number[] {
  if (!LINUX) {
    const table = ps('-axEww', ...['pid=', 'ppid=', 'pgid=', 'command='].flatMap((column) => ['-o', column]));
    return leftoversInTable(table, mark, leader && isAlive(leader) ? leader.pid : undefined);
  }
  const [boot, since] = launcher?.started.split(' ') ?? [];
  if (boot !== bootId()) return [];
  const younger = listFolder('/proc')
    .flatMap((name) => (/^\d+$/.test(name) && readStat(Number(name))) || [])
    .filter(({ pid, ticks }) => ticks >= Number(since) && pid !== process.pid);
  const session = leader && (isAlive(leader) || !readStat(leader.pid)) ? leader.pid : undefined;
  const found = new Set<number>();
  for (const procStat of younger.sort((one, other) => one.ticks - other.ticks)) {
    const isOurs = procStat.session === session || found.has(procStat.parent);
    if (isOurs || readProc(`${procStat.pid}/environ`).includes(`${mark}\0`)) found.add(procStat.pid);
  }
  return [...found];
}

/**
 * Kills the processes that a launch left behind. Without the sandbox, a process escapes if it both leaves its session
 * and clears its environment.
 */
export async function killLeftovers(launch: LaunchIdentity): Promise<void> {
  for (let round = 0; round < 200; round++) {
    const pids = findLeftovers(launch);
    if (pids.length === 0) return;
    for (const pid of pids) signal(pid, 'SIGKILL');
    await sleep(10);
  }
}
