import { existsSync, statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram } from '../../base/files/files.ts';
import { SECOND } from '../../base/text/quantity.ts';
import type { Home } from '../home/home.ts';
import { expandTilde } from '../home/state-folder.ts';
import type { SandboxStatus } from '../records/sandbox-status.ts';
import type { Exit } from './supervise.ts';

export interface Program {
  command: string[];
  /** Without any, it reads the owner's terminal. */
  input?: string | Readable;
  /** It writes to the owner's terminal, so no line of its output is seen here. */
  terminal?: true;
  env?: Record<string, string>;
  /** Variables of the wake's that it does not get. */
  withhold?: string[];
  /** A secret for it to read from descriptor 4. */
  piped?: string;
  /** What the sandbox has to open for it, besides what every wake can reach. */
  read?: string[];
  write?: string[];
  hosts?: string[];
  /** Words of other commands that it will run, which are the owner's. The sandbox shows the paths among them. */
  mentions?: string[];
  /** It gets the runner's `own` folder. */
  usesOwn?: true;
  /** Stops it early, when its work is over and it has not left. */
  dismiss?: AbortSignal;
  /** Asks it to stop in its own way when the wake is stopped. Signals follow once that is done, or has taken too long. */
  windDown?(): Promise<unknown>;
  /** Whether it can be killed at once when it is stopped. */
  isDisposable?(): boolean;
  onLine?(line: string, whole: boolean): void;
  /** A line on stderr. */
  onComplaint?(line: string): void;
}

/**
 * `engine.command`, with its program as a full path. A relative one is the home's own file, as landed, and not
 * whatever a wake has left on the desk.
 */
export function resolveCommand(home: Home, [name, ...args]: string[]): string[] | undefined {
  if (!name) return undefined;
  const expanded = expandTilde(home.runtime, name);
  const path = expanded.includes('/') && !isAbsolute(expanded) ? resolve(home.root, expanded) : expanded;
  const program = findProgram(path, home.runtime.env.PATH);
  return program ? [program, ...args] : undefined;
}

/** The files that a command of the owner's names, also inside a line for a shell. */
export function filesNamedIn({ runtime }: Home, command: string[]): string[] {
  return command
    .flatMap((word) => [
      word,
      ...word.split(/[\s;&|'"=]+/),
      ...(word.match(/(?<=")[^"]+(?=")|(?<=')[^']+(?=')/g) ?? []),
    ])
    .map((word) => expandTilde(runtime, word.replace(/^\$(HOME|\{HOME\})\//, '~/')))
    .filter((word) => isAbsolute(word) && existsSync(word) && !statSync(word).isDirectory());
}

/** The owner's variables outrank an engine's own, so that its defaults can be changed. */
export function withVariables(program: Program, variables: Record<string, string>): Program {
  const given = Object.entries(variables).filter(([name]) => !program.withhold?.includes(name));
  return { ...program, env: { ...program.env, ...Object.fromEntries(given) } };
}

const WIND_DOWN = 3 * SECOND;

/** Resolves once the program has stopped in its own way, or has had its time for that. */
export async function windDown(program: Program): Promise<void> {
  await Promise.race([program.windDown?.().catch(() => {}), sleep(WIND_DOWN, undefined, { ref: false })]);
}

export function missingProgram(name: string): string {
  if (!name.includes('/')) return `\`${name}\` was not found on PATH.`;
  return existsSync(name) ? `${name} is not an executable file.` : `${name} was not found.`;
}

/** An engine's CLI, for `runAsOwner`. */
export interface OwnersCli {
  home: Home;
  /** The CLI's usual name on PATH. */
  program: string;
  /** The command that the settings give, which may be a wrapper. */
  command: string[];
  /** Where the engine's settings are, for a hint. */
  setting: string;
  /** The names of the owner's variables that the CLI gets: only those that configure the CLI itself. */
  variables: string[];
}

/** A short run of an engine's CLI on the owner's own login. */
export interface OwnersRun {
  args: string[];
  env?: Record<string, string>;
  input?: string;
  /** Keeps its input open until it prints such a line. */
  isLastLine?(line: string): boolean;
}

/** Where an engine runs its programs. */
export interface ProgramRunner {
  home: Home;
  sandbox: SandboxStatus['tool'];
  /** A private folder that a program can read, and one that it can write. */
  scratch: string;
  temporary: string;
  /** A throwaway folder for a CLI's settings and records, so that it loads none of the owner's. */
  own: string;
  /** The secrets and variables that a program gets. */
  variables: Record<string, string>;
  /** It gets none of the owner's servers, skills or web. */
  withoutOwnerTools?: boolean;
  /** Starts a process: sandboxed, with the allowed environment, and stopped with the wake. */
  run(program: Program): Promise<Exit>;
  /** Only for renewing a login: runs the engine's CLI outside the sandbox, and returns what it printed. */
  runAsOwner(cli: OwnersCli, run: OwnersRun): Promise<string>;
}
