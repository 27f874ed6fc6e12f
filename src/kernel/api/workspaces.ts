// Workspaces are the folders outside the home in which a wake works. A feature provides them.

import { ExtensionPoint } from '../home/extension-point.ts';
import type { Home } from '../home/home.ts';
import type { Survey } from '../records/survey.ts';
import type { Grant } from '../sandbox/policy.ts';

/**
 * What the sandbox opens for the workspaces: the `folders` that the runtime keeps, the `grant` that the owner has
 * given, and the git `origins`.
 */
export interface WorkspaceAccess {
  folders: string[];
  grant: Grant;
  origins: string[];
  env: Record<string, string>;
}

export const WORKSPACES = new ExtensionPoint<{
  access(home: Home): WorkspaceAccess;
  /** The state of the workspaces, which is taken before a wake and after it. */
  survey(home: Home): Promise<Survey>;
}>('looking at its workspaces', { isFromAll: true });

/** Never throws, since a wake has to start and to land whatever state the workspaces are in. */
export async function survey(home: Home): Promise<Survey> {
  const parts = await WORKSPACES.collectInTurn(home, async (provider) => [await provider.survey(home)]);
  return Object.assign({}, ...parts);
}
