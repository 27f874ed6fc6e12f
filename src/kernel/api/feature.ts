import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Amounts, EndRow, Purpose, StartRow, WakeRecord } from '../budget/ledger.ts';
import type { Claim } from '../budget/shared-caps.ts';
import type { Gate } from '../gate/held-decisions.ts';
import { CORE_RULES, type Rule } from '../gate/rules.ts';
import type { Home } from '../home/home.ts';
import type { Transaction } from '../home/transaction.ts';
import type { Facts } from '../records/account.ts';
import type { RunFolder } from '../records/run-folder.ts';
import type { Survey } from '../records/survey.ts';
import type { Grant } from '../sandbox/policy.ts';
import type { Assignment } from '../wake/reserve.ts';
import type { OwnersWord } from '../wake/steering.ts';
import type { WakeResult } from '../wake/wake.ts';
import type { Decision } from './decision.ts';
import type { Engine, EngineEvent } from './engine.ts';
import type { Kind } from './kind.ts';
import type { Operation, WakeEvent } from './operation.ts';
import type { Section } from './section.ts';

/** Something from outside that the agent should see. It wakes the agent once. */
export interface Arrival {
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

export interface CommandResult {
  passed: boolean;
  /** `exit 1`, or why there was no exit. */
  how: string;
  /** How it ended, and the end of what it printed. Free of secrets. */
  detail: string;
}

export interface DeskTerms {
  timeout?: number;
  /** False keeps the workspaces read-only. */
  mayWork?: boolean;
  /** A wake wrote the command, so the sandbox does not show the files that it names. */
  isWakes?: boolean;
}

/** Runs a shell command on the home as committed, inside the sandbox. What it changes of the home is thrown away. */
export type RunAtDesk = (command: string, terms?: DeskTerms) => Promise<CommandResult>;

export interface Arrived {
  tx: Transaction;
  features: Feature[];
  /** Its id. */
  wake: string;
  /** The paths that passed the gate. */
  landed: string[];
  /** Gone, for a change that was held and is applied later. */
  ran?: { start: StartRow; events: EngineEvent[]; held: number };
  requests<Request>(kind: string): Request[];
}

/** Whoever runs something long, and watches it. */
export interface Driver {
  home: Home;
  features: Feature[];
  signal: AbortSignal;
  say(line: string): void;
  watch(event: WakeEvent): void;
}

/** Something besides the chain that the daemon does at a time of its own. */
export interface Duty {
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
  run(driver: Driver): Promise<boolean>;
}

/** A wake that its home's own budget has let through. */
export interface Launch extends Claim {
  id: string;
  engine: Engine;
}

/** Room for it under caps that several homes share. */
export interface Permit {
  granted: Amounts;
  /** One of these is called in the end, and neither throws. There is no `end` if the wake could not land yet. */
  settle(end: EndRow | undefined): Promise<void>;
  cancel(): Promise<void>;
}

/** What runs in place of the chain of work wakes. */
export interface Lead {
  kind: Kind;
  assignment: Assignment;
  /** When the next is due, and why; or why none is. If left out, it is scheduled as work is. */
  next?: { at: number | null; cause: string };
  wake(driver: Driver, purpose: Purpose, cause: string): Promise<WakeResult>;
}

/** What a feature did or found at one step of the night. */
export interface Findings {
  evidence: string[];
  /** Each of these fails the step. */
  faults?: string[];
  /** The owner and the agent hear of these too. */
  warnings?: string[];
}

/** A wake under one only reads its workspaces, lands no file, and has few tools. */
export interface Restraint {
  reason: string;
  remedy: string;
  /** Those that it has, besides the ones that only read. */
  tools: string[];
}

export interface Notice {
  key: 'approval' | 'floors' | 'fold' | 'night' | 'routines' | 'bets';
  text: string;
  subjects: string[];
}

/** A way to the owner, besides the outbox, the webhook and the command. */
export interface AlertChannel {
  name: string;
  isOn(home: Home): boolean;
  /** If it throws, it is tried again later with the same id. */
  send(home: Home, alert: { id: string; key: string; text: string }): Promise<void>;
}

/** What a feature hands the core. The core imports no feature. */
export interface Feature {
  /** At a bud, other features only inform and bind a wake. What they do by themselves is the keeper's work. */
  isForBuds?: true;
  operations?: Operation[];
  sections?: Section[];
  rules?: Rule[];
  kinds?: Kind[];
  /** Throws if a file of the owner's is so broken that a wake could pass one of its rules. */
  requireSound?(home: Home): void;
  lead?(home: Home): Lead | undefined;
  duties?(home: Home, features: Feature[]): Duty[];
  /** Duties that take no wake, and so are done under a pause, during a wake or a night, and by the watchdog. */
  alarms?(home: Home): Duty[];
  appointments?(home: Home): Appointment[];
  /** Runs beside the daemon's loop until the signal aborts. If it returns or throws, it is started again. */
  serve?(driver: Driver): Promise<void>;
  /** Its part of those steps of the night that are open to any feature. */
  atNight?: Partial<
    Record<
      'quiesce' | 'gather' | 'fleet-check' | 'waking',
      (home: Home, driver: Driver) => Promise<Findings> | Findings
    >
  >;
  arrivals?(home: Home): Arrival[];
  /** What a running wake is to be shown. `seen` has the keys of the arrivals that there were as it was briefed. */
  ownersWords?(home: Home, wake: StartRow, seen: string[]): OwnersWord[];
  /** Whether there is work to come back for, when a wake did not say when it wants the next. */
  hasOpenWork?(tx: Transaction): boolean;
  /** Whether `afterLanding` has something to do, as when it was interrupted. */
  isDue?(home: Home): boolean;
  /** Takes back what rested on a wake's work, in the commit that undoes it. Returns what to tell the owner. */
  undo?(tx: Transaction, wake: string): string[];
  /** What a wake did outside the home, which no undo takes back. */
  stands?(home: Home, wake: WakeRecord): string[];
  /** Asked as a wake starts, at each of its requests, and as it lands. */
  restraint?(home: Home, wake: StartRow): Restraint | undefined;
  /** Refuses a launch, or may grant it less. Only whoever drives several homes has this. */
  admit?(home: Home, launch: Launch): Promise<Permit>;
  /** Notes for a wake's landing what was so as it was briefed. */
  onReserve?(home: Home, wake: StartRow, run: RunFolder): void;
  /** Adds to the commit in which a wake lands, and to its notes. */
  onLanding?(tx: Transaction, wake: StartRow, facts: Facts, run: RunFolder): Promise<void> | void;
  /** Adds to the commit in which a wake's files land. */
  onArrival?(arrived: Arrived): void;
  /** Rewrites the files that follow from others, such as indexes, as the transaction leaves those. */
  derive?(tx: Transaction): Promise<void>;
  /** Runs under the writer's lock once a wake has landed. Returns what to tell whoever is watching. */
  afterLanding?(home: Home, run: RunAtDesk, features: Feature[]): Promise<string[]>;
  /** Where a wake works besides its desk: `folders` of the runtime's, and a `grant` of the owner's, and git's `origins`. */
  reach?(home: Home): { folders: string[]; grant: Grant; origins: string[]; env: Record<string, string> };
  /** The state of those folders, before a wake and after it. */
  survey?(home: Home): Promise<Survey>;
  /** What the owner is alerted to, once for each subject, although wakes go on. */
  notices?(home: Home): Notice[];
  alertChannel?: AlertChannel;
  decisions?(home: Home): Decision[];
  /** Brings copies outside the home up to date, after any transaction. It must not throw. */
  mirror?(home: Home): void;
  /** What `mcp --client NAME` tells that client's model as it starts. */
  greet?(home: Home, client: string): Promise<string>;
  /** What is wrong and stops no wake, for `status` and `doctor`. */
  faults?(home: Home): string[];
  /** Its part of `status`: JSON fields, labelled lines, and what waits for the owner. */
  status?(home: Home): { data: object; lines: [label: string, text: string][]; waiting: string[] };
}

export function featuresOfBud(features: Feature[]): Feature[] {
  return features.map((feature) => {
    const { operations, sections, rules, kinds, requireSound, reach, survey, stands } = feature;
    return feature.isForBuds ? feature : { operations, sections, rules, kinds, requireSound, reach, survey, stands };
  });
}

export function allOperations(features: Feature[]): Operation[] {
  return features.flatMap((feature) => feature.operations ?? []);
}

export function allRules(features: Feature[]): Rule[] {
  return [...CORE_RULES, ...features.flatMap((feature) => feature.rules ?? [])];
}

export function restraintOn(home: Home, features: Feature[], wake: StartRow): Restraint | undefined {
  return features.map((feature) => feature.restraint?.(home, wake)).find(Boolean);
}

export function leadOf(features: Feature[], home: Home): Lead | undefined {
  return features.map((feature) => feature.lead?.(home)).find(Boolean);
}

export function allArrivals(features: Feature[], home: Home): Arrival[] {
  return features.flatMap((feature) => feature.arrivals?.(home) ?? []);
}

export function allAppointments(features: Feature[], home: Home): Appointment[] {
  return features.flatMap((feature) => feature.appointments?.(home) ?? []);
}

/** The keys of all that a wake which starts now is shown. */
export function keysInView(features: Feature[], home: Home): string[] {
  const come = allAppointments(features, home).flatMap(({ at, wakes }) => (wakes && at <= home.now() ? wakes : []));
  return [...allArrivals(features, home), ...come].map(({ key }) => key);
}

/** Returns what went wrong. That stops no commit, since the next one derives the same files again. */
export async function derive(tx: Transaction, features: Feature[]): Promise<string[]> {
  const faults: string[] = [];
  for (const feature of features) {
    await feature
      .derive?.(tx)
      .catch((error) => faults.push(`The indexes were not rewritten: ${oneLine(explain(error), 200)}`));
  }
  return faults;
}

/** Catches up with hand edits and pulls, in a commit of its own if there is anything to do. */
export async function commitDerived(tx: Transaction, features: Feature[]): Promise<void> {
  await derive(tx, features);
  await tx.commit('Index the notes', 'selfsame');
}

/** What follows, in the same commit, when a wake's files come into the home. Returns what went wrong. */
export async function arrive(arrived: Arrived): Promise<string[]> {
  const { features } = arrived;
  for (const feature of features) feature.onArrival?.(arrived);
  return arrived.landed.length > 0 ? derive(arrived.tx, features) : [];
}

export function gateOf(features: Feature[]): Gate {
  return {
    rules: allRules(features),
    arrive: (tx, wake, landed) => arrive({ tx, features, wake, landed, requests: () => [] }),
  };
}
