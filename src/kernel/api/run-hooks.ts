// Calls the features' hooks. `hooks.ts` says when each is called, and what becomes of one that throws.

import { isDiskFull, Refusal } from '../../base/text/refusal.ts';
import type { Gate } from '../gate/held-decisions.ts';
import { noteFeatureFault, takeFeatureFaults } from '../home/feature-faults.ts';
import type { Home } from '../home/home.ts';
import type { Transaction } from '../home/transaction.ts';
import { actingFeatures, allRules, featuresOf } from './feature.ts';
import type { FilesLanded, Hooks } from './hooks.ts';

/**
 * Lets one feature add to a transaction: all of its changes, or none. A failure is reported as that feature's, except
 * for a full disk, which is thrown so that the whole commit waits. Returns whether the changes stand.
 */
export async function changeFor(
  tx: Transaction,
  feature: string,
  doing: string,
  change: () => unknown,
): Promise<boolean> {
  try {
    await tx.allOrNothing(change);
    return true;
  } catch (error) {
    if (isDiskFull(error)) throw error;
    noteFeatureFault(tx.home, feature, doing, error);
    return false;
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

/** A feature could not record a wake's files, so they may not come into the home. The message is a reason for holding them. */
export class UnrecordedFiles extends Refusal {}

/**
 * What follows, in the same commit, when a wake's files come into the home. Features record here where the files came
 * from, and without that record a stranger's text could pass for the owner's. So if one fails, this throws,
 * unless every file is held already.
 */
export async function announceFiles(files: FilesLanded, { isAllHeld = false } = {}): Promise<void> {
  const { tx, landed } = files;
  const doing = "recording a wake's files";
  for (const { name, hooks } of actingFeatures(tx.home)) {
    if (!hooks?.onFilesLanded || (await changeFor(tx, name, doing, () => hooks.onFilesLanded?.(files)))) continue;
    if (!isAllHeld) throw new UnrecordedFiles(`the feature "${name}" could not record this wake's files`);
  }
  if (landed.length > 0) await rebuildIndexes(tx);
}

/** The features' part in applying a held change. */
export function gateOf(home: Home): Gate {
  return {
    rules: allRules(home),
    arrive: (tx, wake, landed) =>
      announceFiles({ tx, wake, landed, requests: () => [] }).catch((error) => {
        throw error instanceof UnrecordedFiles
          ? new Refusal(`Nothing was applied. ${takeFeatureFaults(home).join(' ')}`)
          : error;
      }),
  };
}
