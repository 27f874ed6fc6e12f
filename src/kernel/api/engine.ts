import { existsSync, statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { findProgram } from '../../base/files/files.ts';
import { SECOND } from '../../base/text/quantity.ts';
import type { Choice } from '../../engines/choice.ts';
import type { EndRow, Metering, StartRow, Usage } from '../budget/ledger.ts';
import type { PlanWindow } from '../budget/plan-windows.ts';
import type { Home } from '../home/home.ts';
import { expandTilde } from '../home/state-folder.ts';
import type { SandboxStatus } from '../sandbox/sandbox.ts';
import type { Exit } from '../sandbox/supervise.ts';

export type EngineEvent =
  /** `heard` is what was typed to it in a talk. */
  | { type: 'said' | 'heard'; text: string }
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
  /** Allowing paid extra usage lifts it sooner. */
  isUnpaid?: boolean;
}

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
  /** It gets the workshop's `own` folder. */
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

/** A short run of an engine's CLI on the owner's own login. */
export interface OwnersRun {
  args: string[];
  env?: Record<string, string>;
  input?: string;
  /** Keeps its input open until it prints such a line. */
  isLastLine?(line: string): boolean;
}

/** Where an engine runs its programs. */
export interface Workshop {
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
  isBare?: boolean;
  /** Starts a process: sandboxed, with the allowed environment, and stopped with the wake. */
  run(program: Program): Promise<Exit>;
  /** Only for renewing a login: runs the engine's CLI outside the sandbox, and returns what it printed. */
  runAsOwner(setup: Setup, run: OwnersRun): Promise<string>;
}

/** The result of trying something as a wake would. `isReach` is a fault that opening the sandbox may mend. */
export type Finding = { name: string } & (
  | { found: string; isWarning?: boolean }
  | { fault: string; isReach?: boolean }
);

/** The owner, in a talk with an engine that has no interface of its own. */
export interface Conversation {
  /** What the owner types next. Undefined once they leave, or the signal aborts. */
  listen(signal: AbortSignal): Promise<string | undefined>;
  show(event: EngineEvent): void;
}

export const NOT_RUN =
  'This call was not run, because the owner has written since you chose it. If it is still right, make it again.';

/** How an engine fetches what the owner and the runtime have to say while it runs. Each text is given once, and may be empty. */
export interface Steerer {
  /** What to add to the request that is about to leave. */
  beforeRequest(): string;
  /** Why a tool must not run, with what to tell the model in place of its result. */
  beforeTool(): string;
  /** A CLI's settings for hooks that do both at these events. `catchUp` reads what the CLI has written so far. */
  hooks(events: string[], catchUp?: () => void): object;
}

/** One wake, as an engine sees it. */
export interface Job extends Workshop {
  wake: StartRow;
  desk: string;
  /** The other folders that the wake is meant to write. */
  editable: string[];
  briefing: { stable: string; changing: string };
  /** What the wake may still use. */
  left(): { usd: number; tokens: number; minutes: number };
  /** Aborts when the wake is stopped. */
  signal: AbortSignal;
  /** Set in a talk. */
  conversation?: Conversation;
  /** The command that serves this wake's tools over MCP, and the environment that it needs. */
  mcp(): { command: string[]; env: Record<string, string> };
  emit(event: EngineEvent): void;
  /** Takes what the CLI has just said of its plan. That may stop the wake. */
  reportPlan(windows: PlanWindow[]): void;
  steering: Steerer;
  /** Asks the runtime, as a tool call would. */
  call(operation: string, input: object): Promise<unknown>;
}

/** An engine's settings in one home. `passed` names the secrets and variables that its programs get. */
export interface Setup extends Choice {
  home: Home;
  passed: string[];
}

/** What one kind of engine makes of its setup. */
export interface Behaviour {
  metering: Metering;
  /** What the record calls it, if not by its kind. */
  title?: string;
  /** It works inside the runtime, and not through a program. */
  inProcess?: true;
  /** Who pays for it. */
  billing(): string;
  /** For an engine that can run on a subscription. */
  plan?: {
    /** The same for all engines that draw on one plan. Undefined if this one pays by the token. */
    login(): string | undefined;
    /** Reads the plan's windows without calling a model. */
    ask?(workshop: Workshop): Promise<PlanWindow[]>;
  };
  /** Why it cannot start here, found without running it. */
  obstacle(): string | undefined;
  /** Which of the owner's caps and rules it cannot keep. */
  gaps?(): string[];
  /** Starts it and asks whether it is logged in, without calling a model. */
  trial?(workshop: Workshop): Promise<Finding[]>;
  run(job: Job): Promise<Ending>;
}

export type Engine = Setup & Behaviour;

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

export function hasWeb({ home, isBare }: Workshop): boolean {
  return !isBare && home.settings['tools.web'];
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

/** Tells the owner's terminal too, if there is one. */
export function emitter({ emit, conversation }: Job): Job['emit'] {
  return (event) => {
    emit(event);
    conversation?.show(event);
  };
}

/** The owner's next words, which go into the transcript. Undefined outside a talk, and at its end. */
export async function hear({ conversation, emit, signal }: Job, gone: AbortSignal): Promise<string | undefined> {
  const text = await conversation?.listen(AbortSignal.any([signal, gone]));
  if (text !== undefined) emit({ type: 'heard', text });
  return text;
}

/** For a program that ends with its work. */
export function endingOf(subject: string, exit: Exit): Ending {
  return exit.code === 0 && !exit.stopped
    ? { outcome: 'done' }
    : { outcome: 'failed', reason: `${subject} ${exit.description}` };
}
