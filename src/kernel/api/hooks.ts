import type { StartRow } from '../budget/ledger.ts';
import type { RunAtDesk } from '../gate/desk-command.ts';
import type { Home } from '../home/home.ts';
import type { Transaction } from '../home/transaction.ts';
import type { EngineEvent } from '../records/events.ts';
import type { RunFolder } from '../records/run-folder.ts';
import type { WakeFacts } from '../records/wake-facts.ts';

/** A wake's files, as they come into the home: when the wake lands, or later, when the owner applies a held change. */
export interface FilesLanded {
  tx: Transaction;
  /** The wake's id. */
  wake: string;
  /** The paths that passed the gate. */
  landed: string[];
  /** Absent for a held change that is applied later. */
  ran?: { start: StartRow; events: EngineEvent[]; held: number };
  requests<Request>(kind: string): Request[];
}

/**
 * The moments of a wake at which a feature can act, in the order in which they come. Features are called in the order of
 * their list. `checkHome` refuses the wake by throwing, and `onFilesLanded` has its files held. Any hook but `checkHome` that throws is reported to the owner, what it wrote
 * to the transaction is taken back, and the wake and the other features go on.
 */
export interface Hooks {
  /** Throws if a file of the owner's is so broken that a wake could get past one of the feature's rules. Also asked at a bud. */
  checkHome?(home: Home): void;
  /** Rewrites the files that follow from others, such as indexes. Called before a briefing, and whenever files have landed. */
  rebuildIndexes?(tx: Transaction): Promise<void>;
  /** The wake is briefed and about to start. Notes in its run folder what the landing will need to know. */
  onStart?(home: Home, wake: StartRow, run: RunFolder): void;
  /** Adds to the commit in which a wake's files land. */
  onFilesLanded?(files: FilesLanded): void;
  /** Adds to the commit in which a wake lands, and to the notes in its record. */
  onLanding?(tx: Transaction, wake: StartRow, facts: WakeFacts, run: RunFolder): Promise<void> | void;
  /** Work on the landed state, under the writer's lock. If a crash interrupts it, `isDue` has it done at the next start. */
  afterLanding?: {
    isDue(home: Home): boolean;
    /** Returns what to tell whoever is watching. */
    run(home: Home, runAtDesk: RunAtDesk): Promise<string[]>;
  };
}
