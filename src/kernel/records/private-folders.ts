import type { StartRow } from '../budget/ledger.ts';
import { ExtensionPoint } from '../home/extension-point.ts';
import type { Home } from '../home/home.ts';

/**
 * A folder outside the home in which a wake can run in place of its desk. All that such a wake reads, says and writes
 * stays there, with its run folder and its log. The home gets only its cost and how it ended.
 */
export interface PrivateFolder {
  /** The ledger stores this id, as a start row's `vault`, and nothing else about the folder. */
  id: string | undefined;
  root: string;
  /** A path in the part of the folder that stands in for the home's state folder. A wake cannot see that part. */
  state(...parts: string[]): string;
  /** What a wake there may read and not write, what it may not see, and the variables that it gets. */
  access: { read: string[]; hide: string[]; env: Record<string, string> };
}

/** How a feature provides private folders. */
export const PRIVATE_FOLDERS = new ExtensionPoint<{
  list(home: Home): PrivateFolder[];
  /** What the owner calls one, and the command that removes one. */
  noun: string;
  removal: string;
}>('listing its private folders', { isFromAll: true });

export function listPrivateFolders(home: Home): PrivateFolder[] {
  return PRIVATE_FOLDERS.values(home).flatMap((provider) => provider.list(home));
}

/** What the owner calls the folder in which a private wake runs. */
export function privateNoun(home: Home): string {
  return PRIVATE_FOLDERS.values(home)[0]?.noun ?? 'private folder';
}

export function isPrivate(wake: Pick<StartRow, 'vault'>): boolean {
  return Boolean(wake.vault);
}

/** Undefined for an ordinary wake, and for a private one whose folder is gone. */
export function privateFolderOf(home: Home, wake: Pick<StartRow, 'vault'>): PrivateFolder | undefined {
  return isPrivate(wake) ? listPrivateFolders(home).find(({ id }) => id === wake.vault) : undefined;
}
