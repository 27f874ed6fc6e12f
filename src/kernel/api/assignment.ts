import type { BudgetTerms } from '../budget/allowance.ts';
import type { Amounts, StartRow } from '../budget/ledger.ts';
import type { Desk } from '../gate/desk.ts';
import type { Transaction } from '../home/transaction.ts';
import type { Engine } from './engine.ts';
import type { Section } from './section.ts';

/** What sets one wake apart from the others of its kind. */
export interface Assignment extends Pick<BudgetTerms, 'own' | 'isFree' | 'isPunctual'> {
  subject: string;
  /** The id of the `PrivateFolder` in which it runs, in place of a desk. */
  privateFolder?: string;
  sections?: Section[];
  /** For its kind's `judge`. */
  data?: unknown;
  /** In place of the home's engines. */
  engine?: Engine;
  parent?: { id: string; left: Omit<Amounts, 'wakes'> };
  /** Adds to the commit that reserves it. */
  onReserve?(tx: Transaction, wake: StartRow): void;
  /** Adds to the desk, once that is laid. */
  addToDesk?(desk: Desk): void;
}
