import type { Choice } from '../../engines/choice.ts';
import type { Metering, StartRow } from '../budget/ledger.ts';
import type { PlanWindow } from '../budget/plan-windows.ts';
import type { Home } from '../home/home.ts';
import type { Ending, EngineEvent } from '../records/events.ts';
import type { ProgramRunner } from '../sandbox/program.ts';
import type { Exit } from '../sandbox/supervise.ts';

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
export interface Job extends ProgramRunner {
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
    ask?(runner: ProgramRunner): Promise<PlanWindow[]>;
  };
  /** Why it cannot start here, found without running it. */
  obstacle(): string | undefined;
  /** Which of the owner's caps and rules it cannot keep. */
  gaps?(): string[];
  /** Starts it and asks whether it is logged in, without calling a model. */
  trial?(runner: ProgramRunner): Promise<Finding[]>;
  run(job: Job): Promise<Ending>;
}

export type Engine = Setup & Behaviour;

export function hasWeb({ home, withoutOwnerTools }: ProgramRunner): boolean {
  return !withoutOwnerTools && home.settings['tools.web'];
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
