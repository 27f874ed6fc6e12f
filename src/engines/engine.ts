import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import type { EndRow, Metering, Usage } from '../budget/ledger.ts';
import { findProgram } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { userHome } from '../home/keeper.ts';
import type { Exit } from '../sandbox/supervise.ts';

export type EngineEvent =
  | { type: 'said'; text: string }
  | { type: 'did'; tool: string; detail: string }
  /** The running total. */
  | { type: 'usage'; usage: Usage }
  /** Something that the owner should know although the wake may succeed. */
  | { type: 'note'; text: string };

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
  /** Folders and files that it must be able to write, such as its login. */
  writes?: string[];
  /** Stops it early, when its work is over and it has not left. */
  dismiss?: AbortSignal;
  onLine(line: string, whole: boolean): void;
}

/** One wake, as an engine sees it. */
export interface Job {
  home: Home;
  desk: string;
  /** A private folder that a program can read. */
  scratch: string;
  briefing: { stable: string; changing: string };
  maxUsd: number;
  /** The command that serves this wake's tools over MCP, and the environment that it needs. */
  mcp: { command: string[]; env: Record<string, string> };
  emit(event: EngineEvent): void;
  /** The only way to start a process: sandboxed, with the allowed environment, and stopped with the wake. */
  run(program: Program): Promise<Exit>;
  /** Asks the runtime, as a tool call would. */
  call(operation: string, input: object): Promise<unknown>;
}

export interface Engine {
  metering: Metering;
  /** What runs and who pays for it, for `status`. */
  describe(home: Home): { model: string | null; billing: string };
  /** Why it cannot start here, found without running it. */
  obstacle(home: Home): string | undefined;
  run(job: Job): Promise<Ending>;
}

/**
 * `engine.command`, with its program as a full path. A relative one is the home's own file, as landed, and not
 * whatever a wake has left on the desk.
 */
export function resolveCommand(home: Home, [name, ...args]: string[]): string[] | undefined {
  if (!name) return undefined;
  const expanded = name.replace(/^~(?=\/)/, userHome(home.runtime));
  const path = expanded.includes('/') && !isAbsolute(expanded) ? resolve(home.root, expanded) : expanded;
  const program = findProgram(path, home.runtime.env.PATH);
  return program ? [program, ...args] : undefined;
}

export function missingProgram(name: string): string {
  if (!name.includes('/')) return `\`${name}\` was not found on PATH.`;
  return existsSync(name) ? `${name} is not an executable file.` : `${name} was not found.`;
}
