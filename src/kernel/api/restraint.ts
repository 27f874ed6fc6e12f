import type { StartRow } from '../budget/ledger.ts';
import { ExtensionPoint } from '../home/extension-point.ts';
import { noteFeatureFault } from '../home/feature-faults.ts';
import type { Home } from '../home/home.ts';

/**
 * A limit that a feature puts on one wake until the agent has done what `remedy` says. A restrained wake can only read
 * its workspaces and has few tools, and all its files are held.
 */
export interface Restraint {
  reason: string;
  remedy: string;
  /** The tools that the wake keeps, besides those that only read. */
  tools: string[];
}

/** Asked as a wake starts, at each of its requests, and as it lands. */
export const RESTRAINTS = new ExtensionPoint<(home: Home, wake: StartRow) => Restraint | undefined>('checking a wake');

/** A feature that cannot say whether the wake is restrained is taken to say that it is. */
export function restraintOn(home: Home, wake: StartRow): Restraint | undefined {
  for (const { name, value: restraintFor } of RESTRAINTS.entries(home)) {
    try {
      const restraint = restraintFor(home, wake);
      if (restraint) return restraint;
    } catch (error) {
      noteFeatureFault(home, name, 'checking a wake', error);
      const reason = `the feature "${name}" could not check this wake`;
      return { reason, remedy: 'Tell the owner, write your letter, and end.', tools: ['letter', 'next', 'tell'] };
    }
  }
  return undefined;
}
