import { HOUR } from '../../base/text/quantity.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Claimant } from '../budget/allowance.ts';
import type { StartRow } from '../budget/ledger.ts';
import { holdAll, type Verdict } from '../gate/review.ts';
import type { Depth } from '../gate/rules.ts';
import type { Home } from '../home/home.ts';
import type { Transaction } from '../home/transaction.ts';
import type { Facts } from '../records/account.ts';
import type { RunFolder } from '../records/run-folder.ts';
import type { WAKE_KINDS } from '../settings/engine-settings.ts';
import type { Settings } from '../settings/table.ts';
import type { Ending } from './engine.ts';
import type { Feature } from './feature.ts';
import { isWakeTool, type Operation } from './operation.ts';

/** A wake's work, once the gate has been over it file by file. */
export interface Trial {
  /** For reading. In a preview it is never committed. */
  tx: Transaction;
  features: Feature[];
  wake: StartRow;
  run: RunFolder;
  verdict: Verdict;
  ending: Ending;
  /** False for a wake that failed or was cut short, or whose desk could not be read. */
  finished: boolean;
}

export interface Judgement {
  verdict: Verdict;
  notes?: string[];
  /** Nothing of it stands, so its requests count as an unfinished wake's. */
  isVoid?: boolean;
  /** It did work, although no file of it lands. */
  isProgress?: boolean;
  /** Adds to the commit in which it lands, and to its notes. */
  land?(facts: Facts): void;
}

/** A kind of wake is data. Every kind takes the one path in `wake.ts`. */
export interface Kind extends Claimant {
  name: (typeof WAKE_KINDS)[number] | 'unknown';
  /** Tells its wakes from those of a later kind with the same name. */
  covers?(subject: string): boolean;
  /** Its instructions, as a file in the package. */
  prompt: string;
  depth: Depth;
  /** The standing parts of its briefing, by name. If left out, all of its depth. */
  parts?: string[];
  /** Its tools, by name. If left out, all but those that it `lacks`. */
  tools?: string[];
  lacks?: string[];
  /**
   * The tools that a model is sent with every request, where each costs tokens. It reaches the others through
   * `other_tool` or the shell. If left out, all of `tools`.
   */
  listed?: string[];
  /** These stand in for the tools with their names. */
  operations?: Operation[];
  isForBuds?: true;
  /** For a wake in a vault: keeps there what it said and wrote. It must be safe to repeat. */
  keep?(home: Home, wake: StartRow, run: RunFolder): void;
  /** It is a link of the chain: it answers arrivals, and decides when the next wake is. */
  isChained?: true;
  /** The gap after one that finishes, whatever it asked for and however little it did. */
  pace?(settings: Settings): number;
  ignoresPause?: true;
  /** It is shown what the owner says while it runs. */
  listens?: true;
  /** What it is told to do near a limit, if it cannot leave the rest to a later wake. */
  wrappingUp?: string;
  /** What it does is material for the night. */
  isFolded?: true;
  /** It has the home and its model, and none of the owner's secrets, servers, skills or web. It only reads workspaces. */
  isBare?: true;
  /** What the sandbox hides of the home and of its desk. */
  hides?: string[];
  /** It lands no file, so it can run beside the writer. */
  isAside?: true;
  /** The folder of its letters, if they are not for the main agent. */
  letters?(subject: string): string;
  /** The folder to which its files and letters have moved, if they have. */
  archive?(home: Home, subject: string): string | undefined;
  /** The commit that `undo` reverts, for a kind that has something to take back even if it wrote no file. */
  undoes?(home: Home, wake: string): Promise<string | undefined>;
  /** What it asks of its work as a whole. */
  judge?(trial: Trial): Promise<Judgement> | Judgement;
}

/** What most wakes that do work need. `action run` is offered only in a home that has an action. */
export const USUAL_TOOLS = [
  ...['letter', 'next', 'inbox done', 'tell', 'ask', 'remind', 'task add', 'preview'],
  ...['search', 'recall', 'remember', 'action run'],
];

export const WORK: Kind = {
  name: 'work',
  prompt: 'prompts/work.md',
  depth: 'slice',
  listed: [...USUAL_TOOLS, 'directive claim', 'bet draw', 'bet answer'],
  isChained: true,
  isFolded: true,
  listens: true,
};

export const TALK: Kind = {
  name: 'talk',
  prompt: 'prompts/talk.md',
  depth: 'whole',
  listed: [...USUAL_TOOLS, 'rule', 'directive suggest'],
  ignoresPause: true,
  isFolded: true,
  timeout: HOUR,
};

/**
 * Stands for a kind that this program does not have, as in a record that another version wrote. No such wake is
 * started, but one may be open. It is charged like any other, and has no tool; what it wrote waits for the owner.
 */
const UNKNOWN: Kind = {
  name: 'unknown',
  prompt: '',
  depth: 'slice',
  parts: [],
  tools: [],
  isBare: true,
  letters: () => 'letters/unknown',
  judge({ wake, verdict }) {
    const reason = `this version of selfsame does not know what a wake of the kind \`${oneLine(wake.kind, 40)}\` may change`;
    return { verdict: holdAll(verdict, reason), isVoid: true, notes: [`None of its files landed: ${reason}.`] };
  },
};

export function kindNamed(features: Feature[], name: string, subject = ''): Kind {
  const all = [TALK, ...features.flatMap((feature) => feature.kinds ?? []), WORK];
  return all.find((kind) => kind.name === name && (kind.covers?.(subject) ?? true)) ?? UNKNOWN;
}

export function operationsOf({ operations = [] }: Kind, features: Feature[]): Operation[] {
  const all = features.flatMap((feature) => feature.operations ?? []);
  return all.map((general) => operations.find(({ name }) => name === general.name) ?? general);
}

export function hasTool({ tools, lacks }: Kind, name: string): boolean {
  return (tools?.includes(name) ?? true) && !lacks?.includes(name);
}

export function isOffered(kind: Kind, operation: Operation): boolean {
  const { name, depth = kind.depth, kinds } = operation;
  return isWakeTool(operation) && hasTool(kind, name) && depth === kind.depth && (kinds?.includes(kind.name) ?? true);
}

export function isListed({ listed }: Kind, name: string): boolean {
  return listed?.includes(name) ?? true;
}

/** The tools that a wake of this kind is told of in this home, listed or not. */
export function offeredTools(home: Home, kind: Kind, features: Feature[]): Operation[] {
  return operationsOf(kind, features).filter((each) => isOffered(kind, each) && (each.isOn?.(home) ?? true));
}

export function lettersFolder(kind: Kind, { subject = '' }: Pick<StartRow, 'subject'>): string {
  return kind.letters?.(subject) ?? 'letters';
}
