// The extension points through which features take part in `selfsame undo`.

import type { WakeRecord } from '../../kernel/budget/ledger.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';

/**
 * Reverts a feature's records that depended on a wake's work, in the commit that undoes the wake. Returns what to tell
 * the owner.
 */
export const UNDO_STEPS = new ExtensionPoint<(tx: Transaction, wake: string) => string[]>('undoing a wake');

/** What a wake did that no undo takes back, in words for the owner. */
export const EXTERNAL_EFFECTS = new ExtensionPoint<(home: Home, wake: WakeRecord) => string[]>(
  'saying what a wake has left',
  { isFromAll: true },
);
