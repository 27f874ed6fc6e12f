// The types of `openHome`. What is here is promised to later releases, so none of it is taken from the runtime's own.
import type { Memory, MemoryOptions } from '../../features/search/interface.ts';

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema, as MCP and the models' APIs take it. */
  inputSchema: { type: 'object'; [keyword: string]: unknown };
}

export interface ToolResult {
  /** Written for a model. Its wording may change. */
  text: string;
  isError: boolean;
}

/** One wake, as an engine sees it. Once the wake is over, nothing here has any effect. */
export interface Job {
  /** The wake's id. */
  id: string;
  /** `work`, or another kind such as `critic`, which a wake can ask for. */
  kind: string;
  /** All that the model has to be told. */
  briefing: string;
  /** The folder to work in. What changes there goes through the gate. */
  desk: string;
  /** Aborts at a cap, at the timeout, and when the owner stops the wake. */
  signal: AbortSignal;
  /** The tools that most wakes need, and `other_tool`, through which a model reaches the rest. */
  tools: Tool[];
  /** Calls one of `tools`, or one that `other_tool` names. A refusal is a result for the model to read, so this never rejects. */
  call(tool: string, input?: object): Promise<ToolResult>;
  /** Adds to the transcript. It is also the result of a `critic` or a `dream`. */
  say(text: string): void;
  /** Adds to what the wake has cost so far. */
  addCost(cost: { usd?: number; tokens?: number }): void;
}

export interface Engine {
  /** What the record calls it. */
  name: string;
  /** Whether it calls `addCost` as it goes, at its end, or not at all. `none` if left out. */
  metering?: 'live' | 'final' | 'none';
  /** To return is to finish, and to throw is to fail. The work lands either way. */
  run(job: Job): Promise<void> | void;
}

export interface HomeOptions extends MemoryOptions {
  /** Runs the wakes that are started through this object, in place of the engines in the settings. */
  engine?: Engine;
}

export interface WakeResult {
  /** Null when no engine was launched, as is `commit`. */
  id: string | null;
  outcome: 'done' | 'failed' | 'timeout' | 'interrupted' | 'limited' | 'needs-login' | 'refused' | 'busy';
  reason: string | null;
  commit: string | null;
  /** The paths that passed the gate. */
  landed: string[];
  held: { path: string; reason: string }[];
  /** Null is unknown. */
  usage: { usd: number | null; tokens: number | null };
  nextWakeAt: string | null;
}

export interface DirectiveOptions {
  priority?: 'high' | 'normal' | 'low';
  /** The directive has no end, as a rule of conduct has none. */
  standing?: boolean;
  /** A shell command that succeeds when the work is done. */
  check?: string;
}

export interface Status {
  /** Only the keeper's copy can be written. */
  role: 'keeper' | 'bud';
  paused: boolean;
  nextWakeAt: string | null;
  /** Sentences for the owner: what needs a decision, and what is wrong. */
  waiting: string[];
  problems: string[];
}

/** Each method does what its command does, and rejects with the command's message. */
export interface Home extends Memory {
  /** One wake now, within the caps. A wake that is refused or fails is a result, and no rejection. */
  wake(options?: { signal?: AbortSignal }): Promise<WakeResult>;
  /** Without `from`, the agent takes the message for its owner's word. */
  send(text: string, options?: { from?: string }): Promise<{ id: string }>;
  addDirective(text: string, options?: DirectiveOptions): Promise<{ id: string }>;
  status(): Promise<Status>;
}
