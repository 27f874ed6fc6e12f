import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import type { EndRow, Metering, Usage } from '../budget/ledger.ts';
import { findProgram } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { expandTilde } from '../home/keeper.ts';
import type { SandboxStatus } from '../sandbox/sandbox.ts';
import type { Exit } from '../sandbox/supervise.ts';

export type EngineEvent =
  | { type: 'said'; text: string }
  /** `acts` marks a step that may change something outside the home. With an `id`, an `ended` may follow. */
  | { type: 'did'; tool: string; detail: string; acts?: boolean; id?: string }
  | { type: 'ended'; id: string; failed: boolean }
  /** The running total. */
  | { type: 'usage'; usage: Usage }
  /** Something that the owner should know although the wake may succeed. A `trouble` is also in `status`. */
  | { type: 'note' | 'trouble'; text: string };

export interface Ending {
  outcome: EndRow['outcome'];
  reason?: string;
  /** When a usage limit lifts. */
  until?: number;
}

export interface Program {
  command: string[];
  input: string;
  env?: Record<string, string>;
  /** Variables of the wake's that it does not get. */
  withhold?: string[];
  /** A secret for it to read from descriptor 4. */
  piped?: string;
  /** What the sandbox has to open for it, besides what every wake can reach. */
  read?: string[];
  write?: string[];
  hosts?: string[];
  /** Words of other commands that it will run. */
  mentions?: string[];
  /** A folder that bubblewrap replaces with a throwaway one, but for the files to `keep`. */
  standIn?: { folder: string; keep: string[] };
  /** Stops it early, when its work is over and it has not left. */
  dismiss?: AbortSignal;
  onLine(line: string, whole: boolean): void;
}

/** Where an engine runs its programs. */
export interface Workshop {
  home: Home;
  sandbox: SandboxStatus['tool'];
  /** A private folder that a program can read, and one that it can write. */
  scratch: string;
  temporary: string;
  /** The secrets and variables that a program gets. */
  variables: Record<string, string>;
  /** The only way to start a process: sandboxed, with the allowed environment, and stopped with the wake. */
  run(program: Program): Promise<Exit>;
}

/** The result of trying something as a wake would. `isReach` is a fault that opening the sandbox may mend. */
export type Finding = { name: string } & ({ found: string } | { fault: string; isReach?: boolean });

/** One wake, as an engine sees it. */
export interface Job extends Workshop {
  desk: string;
  /** The other folders that the wake is meant to write. */
  editable: string[];
  briefing: { stable: string; changing: string };
  maxUsd: number;
  /** The command that serves this wake's tools over MCP, and the environment that it needs. */
  mcp: { command: string[]; env: Record<string, string> };
  emit(event: EngineEvent): void;
  /** Asks the runtime, as a tool call would. */
  call(operation: string, input: object): Promise<unknown>;
}

export interface Engine {
  metering: Metering;
  /** It works inside the runtime, and not through a program. */
  inProcess?: true;
  /** What runs and who pays for it, for `status`. */
  describe(home: Home): { model: string | null; billing: string };
  /** Why it cannot start here, found without running it. */
  obstacle(home: Home): string | undefined;
  /** Starts it and asks whether it is logged in, without calling a model. */
  trial?(workshop: Workshop): Promise<Finding[]>;
  run(job: Job): Promise<Ending>;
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

/** The owner's variables outrank an engine's own, so that its defaults can be changed. */
export function withVariables(program: Program, variables: Record<string, string>): Program {
  const given = Object.entries(variables).filter(([name]) => !program.withhold?.includes(name));
  return { ...program, env: { ...program.env, ...Object.fromEntries(given) } };
}

export function missingProgram(name: string): string {
  if (!name.includes('/')) return `\`${name}\` was not found on PATH.`;
  return existsSync(name) ? `${name} is not an executable file.` : `${name} was not found.`;
}
