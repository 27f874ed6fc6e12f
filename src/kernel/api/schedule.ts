// What a feature tells the scheduler: when the agent has a reason to wake, and what else is to be done at a given time.

import type { Home } from '../home/home.ts';
import type { Transaction } from '../home/transaction.ts';
import type { WakeEvent } from './operation.ts';

/** Something from outside that the agent should see. It wakes the agent once. */
export interface Trigger {
  /** Changes when the thing does. */
  key: string;
  /** In words: `message M-1a2b3c`. */
  what: string;
  at: number;
  /**
   * Who caused it. Only the owner's wake the agent at once and draw on the owner's share of the day. The rest wait
   * `wake.min` for more to come, and for the active hours and the pace. The agent's own also back off while it is idle.
   */
  source: 'owner' | 'agent' | 'others';
}

/** Something that was given a time of its own. */
export interface Appointment {
  at: number;
  /** In words: `task T-1a2b3c`. */
  what: string;
  /** The beginning of its text. */
  about?: string;
  /**
   * It wakes the agent then, once for each `key`. A time that the agent chose is put off by `wake.min` and the back-off,
   * counted from its last wake.
   */
  wakes?: { key: string; isOwners: boolean };
}

/** Whoever runs something long, and watches it. */
export interface JobContext {
  home: Home;
  signal: AbortSignal;
  say(line: string): void;
  watch(event: WakeEvent): void;
}

/** Something besides the chain that the daemon does at a time of its own. */
export interface ScheduledJob {
  at: number;
  /** Its name in the list of what is coming up, if it belongs there, and its own zone. */
  what?: string;
  zone?: string;
  /** It goes before an answer to the owner, and not after. */
  isUrgent?: boolean;
  /** It has work to do although no wake can run. */
  needsNoWake?: boolean;
  /** It is a look around, by this machine's clock. It launches no model, and is no reason to send a worker. */
  isChore?: boolean;
  /** It is the chain's next wake, and nothing else. */
  isChain?: true;
  /** False if it could not start, and is still due. */
  run(context: JobContext): Promise<boolean>;
}

export interface FeatureSchedule {
  triggers?(home: Home): Trigger[];
  appointments?(home: Home): Appointment[];
  jobs?(home: Home): ScheduledJob[];
  /** Whether there is work to come back for. Asked when a wake ends without saying when it wants the next. */
  hasOpenWork?(tx: Transaction): boolean;
}
