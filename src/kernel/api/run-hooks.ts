// Calls the features' hooks. `hooks.ts` says when each is called, and what becomes of one that throws.

import { isDiskFull } from '../../base/text/refusal.ts';
import type { Gate } from '../gate/held-decisions.ts';
import { noteFeatureFault } from '../home/feature-faults.ts';
import type { Home } from '../home/home.ts';
import type { Transaction } from '../home/transaction.ts';
import { actingFeatures, allRules, featuresOf } from './feature.ts';
import type { FilesLanded, Hooks } from './hooks.ts';

/**
 * Lets one feature add to a transaction: all of its changes, or none. A failure is reported as that feature's, except
 * for a full disk, which is thrown so that the whole commit waits.
 */
export async function changeFor(tx: Transaction, feature: string, doing: string, change: () => unknown): Promise<void> {
  try {
    await tx.allOrNothing(change);
  } catch (error) {
    if (isDiskFull(error)) throw error;
    noteFeatureFault(tx.home, feature, doing, error);
  }
}

export async function runHooks(tx: Transaction, doing: string, call: (hooks: Hooks) => unknown): Promise<void> {
  for (const { name, hooks } of actingFeatures(tx.home)) if (hooks) await changeFor(tx, name, doing, () => call(hooks));
}

/** Refuses if a feature finds the owner's files too broken for a wake. */
export function checkHome(home: Home): void {
  for (const { hooks } of featuresOf(home)) hooks?.checkHome?.(home);
}

/** A failure here stops no commit, since the next one rebuilds the same files. */
export function rebuildIndexes(tx: Transaction): Promise<void> {
  return runHooks(tx, 'rewriting its indexes', (hooks) => hooks.rebuildIndexes?.(tx));
}

/** Catches up with hand edits and pulls, in a commit of its own if there is anything to do. */
export async function commitIndexes(tx: Transaction): Promise<void> {
  await rebuildIndexes(tx);
  await tx.commit('Index the notes', 'selfsame');
}

/** What follows, in the same commit, when a wake's files come into the home. */
export async function announceFiles(files: FilesLanded): Promise<void> {
  await runHooks(files.tx, "recording a wake's files", (hooks) => hooks.onFilesLanded?.(files));
  if (files.landed.length > 0) await rebuildIndexes(files.tx);
}

/** The features' part in applying a held change. */
export function gateOf(home: Home): Gate {
  return {
    rules: allRules(home),
    arrive: (tx, wake, landed) => announceFiles({ tx, wake, landed, requests: () => [] }),
  };
}
