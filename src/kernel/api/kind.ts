import type { BudgetTerms } from '../budget/allowance.ts';
import type { StartRow } from '../budget/ledger.ts';
import type { Verdict } from '../gate/review.ts';
import type { Depth } from '../gate/rules.ts';
import type { Home } from '../home/home.ts';
import type { Transaction } from '../home/transaction.ts';
import type { Ending } from '../records/events.ts';
import type { RunFolder } from '../records/run-folder.ts';
import type { WakeFacts } from '../records/wake-facts.ts';
import type { Settings } from '../settings/table.ts';
import { isWakeTool, type Operation } from './operation.ts';

/** A wake's work, once the gate has been over it file by file. */
export interface JudgeContext {
  /** For reading. In a preview it is never committed. */
  tx: Transaction;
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
  land?(facts: WakeFacts): void;
}

/** A kind of wake is data. Every kind takes the one path in `wake.ts`. */
export interface Kind extends BudgetTerms {
  name: string;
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
  /** Its letter may be as short as it likes. */
  hasShortLetters?: true;
  /** For a wake in a private folder: keeps there what it said and wrote. It must be safe to repeat. */
  keep?(home: Home, wake: StartRow, run: RunFolder): void;
  /** It is a link of the chain: it answers triggers, and decides when the next wake is. */
  continuesChain?: true;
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
  withoutOwnerTools?: true;
  /** What the sandbox hides of the home and of its desk. */
  hides?: string[];
  /** It lands no file, so it can run beside the writer. */
  usesSideSlot?: true;
  /** The folder of its letters, if they are not for the main agent. */
  letters?(subject: string): string;
  /** The folder to which its files and letters have moved, if they have. */
  archive?(home: Home, subject: string): string | undefined;
  /** The commit that `undo` reverts, for a kind that has something to take back even if it wrote no file. */
  undoes?(home: Home, wake: string): Promise<string | undefined>;
  /** What it asks of its work as a whole. */
  judge?(context: JudgeContext): Promise<Judgement> | Judgement;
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

export function lettersFolder(kind: Kind, { subject = '' }: Pick<StartRow, 'subject'>): string {
  return kind.letters?.(subject) ?? 'letters';
}
