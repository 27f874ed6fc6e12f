import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  identify,
  killAndWait,
  killLeftovers,
  type LaunchIdentity,
  type ProcessIdentity,
  signal,
} from '../../base/system/processes.ts';
import { MB, SECOND } from '../../base/text/quantity.ts';
import { LastError } from './last-error.ts';
import { eachLine } from './lines.ts';
import { forwardTerminalSignals } from './terminal.ts';

/** One process, ready for `supervise`: the `Launcher` has settled its sandbox and its environment. */
export interface Launch {
  command: string[];
  /** The sandbox's command line, which goes before `command`. Empty without a sandbox. */
  prefix: string[];
  /** The prefix makes a PID namespace, and reports its first process on descriptor 3. */
  contained?: boolean;
  cwd: string;
  env: Record<string, string>;
  /** The process's stdin. If left out, it shares the runtime's. */
  input?: string | Readable;
  /** The process shares the runtime's stdout and stderr, which are a terminal. */
  terminal?: true;
  /** To be read from descriptor 4, for a secret that no environment should hold. */
  piped?: string;
  trail: LaunchIdentity;
  stop: AbortSignal;
  /** Whether the process has nothing left to print or save when it is stopped, and so can simply be killed. */
  isDisposable?(): boolean;
  onStart?(leader: ProcessIdentity | undefined): void;
  onLine(stream: 'stdout' | 'stderr', line: string, whole: boolean): void;
}

export interface Exit {
  /** Null after a signal. */
  code: number | null;
  /** The runtime stopped the process. Some engines then exit 0, so the code proves nothing. */
  stopped: boolean;
  /** How the process ended, with the error that it last wrote to stderr. */
  description: string;
}

const LONGEST_LINE = 4 * MB;
/** SIGINT comes first because an agent CLI may answer it with its final cost. */
const ESCALATION = ['SIGINT', 'SIGTERM', 'SIGKILL'] as const;
const GRACE = 1.5 * SECOND;

/** Without a PID namespace, a shell that ends the engine's group if the runtime dies and so closes its pipe. */
function startOrphanGuard(group: number): ChildProcess {
  const script = 'read -r _ || { kill -TERM "-$0"; /bin/sleep 2; kill -KILL "-$0"; }';
  const shell = spawn('/bin/sh', ['-c', script, String(group)], {
    detached: true,
    env: {},
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  shell.on('error', () => {}).stdin.on('error', () => {});
  return shell;
}

/** Runs a program to its end, and returns only when nothing that it started is left. */
export async function supervise(launch: Launch): Promise<Exit> {
  const { contained, input, terminal } = launch;
  const output = terminal ? 'inherit' : 'pipe';
  const [program = '', ...args] = [...launch.prefix, ...launch.command];
  const child = spawn(program, args, {
    cwd: launch.cwd,
    env: launch.env,
    detached: true,
    stdio: [
      input === undefined ? 'inherit' : 'pipe',
      output,
      output,
      contained ? 'pipe' : 'ignore',
      launch.piped ? 'pipe' : 'ignore',
    ],
  });
  if (child.pid === undefined) {
    const [error] = await once(child, 'error');
    return { code: null, stopped: false, description: `could not start: ${(error as Error).message}` };
  }
  const { pid } = child;
  const leader = identify(pid);
  const guard = contained ? undefined : startOrphanGuard(pid);
  const exited = once(child, 'exit');
  const closed = once(child, 'close');
  launch.onStart?.(leader);

  // Bubblewrap forwards no signal, so they go to the group inside it.
  let inner: ProcessIdentity | undefined;
  if (contained) {
    eachLine(child.stdio[3] as Readable, 1000, (line) => {
      const reported = /"child-pid": (\d+)/.exec(line)?.[1];
      if (reported) inner = identify(Number(reported));
    });
  }
  const error = new LastError();
  child.stdin?.on('error', () => {});
  if (typeof input === 'string') child.stdin?.end(input);
  else if (child.stdin) input?.pipe(child.stdin);
  (child.stdio[4] as Writable | null)?.on('error', () => {}).end(launch.piped);
  if (child.stdout && child.stderr) {
    eachLine(child.stdout, LONGEST_LINE, (line, whole) => launch.onLine('stdout', line, whole));
    eachLine(child.stderr, LONGEST_LINE, (line, whole) => {
      error.read(line);
      launch.onLine('stderr', line, whole);
    });
  }
  const leaveTerminal = terminal && forwardTerminalSignals(() => inner?.pid ?? pid);

  const timers: NodeJS.Timeout[] = [];
  const escalate = () => {
    for (const [step, name] of (launch.isDisposable?.() ? ESCALATION.slice(-1) : ESCALATION).entries()) {
      timers.push(setTimeout(() => signal(-(inner && name !== 'SIGKILL' ? inner.pid : pid), name), step * GRACE));
    }
  };
  if (launch.stop.aborted) escalate();
  launch.stop.addEventListener('abort', escalate);
  const [code, bySignal] = (await exited) as [number | null, string | null];
  launch.stop.removeEventListener('abort', escalate);
  leaveTerminal?.();
  for (const timer of timers) clearTimeout(timer);

  if (inner) await killAndWait(inner);
  if (!contained) {
    signal(-pid, 'SIGKILL');
    await killLeftovers({ ...launch.trail, leader });
  }
  guard?.stdin?.end('\n');
  // A process that escaped can hold the pipes open for ever.
  await Promise.race([closed, sleep(SECOND, undefined, { ref: false })]);
  for (const stream of child.stdio) stream?.destroy();

  const how = bySignal ? `was ended by ${bySignal}` : `exited with code ${code}`;
  return { code, stopped: timers.length > 0, description: error.text ? `${how}: ${error.text}` : how };
}
