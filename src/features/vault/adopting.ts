import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder, lookAt, readBytes, writeWhole } from '../../base/files/files.ts';
import { ExtensionPoint } from '../../kernel/home/extension-point.ts';
import type { Home } from '../../kernel/home/home.ts';
import { stateRoot } from '../../kernel/home/state-folder.ts';
import { Vault } from './vault.ts';

/** In a vault's state: which agent the vault belongs to. */
const AGENT_FILE = 'agent-id';

/** Gives an id that is the same in every copy of a home. The feature that lets another copy become the keeper provides it. */
export const AGENT_ID = new ExtensionPoint<(home: Home) => Promise<string>>('identifying the agent');

const agentIdOf = (home: Home) => AGENT_ID.values(home)[0]?.(home);

/** Records whose vault this is, so that `adoptVaults` can find it from a later keeper. */
export async function markAgent(home: Home, vault: Vault): Promise<void> {
  const id = await agentIdOf(home);
  if (id !== undefined) writeWhole(vault.state(AGENT_FILE), id, { durable: true });
}

/**
 * Moves this agent's vaults from other state folders in the account to a new keeper's. Otherwise its wakes could run
 * without the sandbox that a vault requires.
 */
export async function adoptVaults(home: Home): Promise<string[]> {
  const root = stateRoot(home.runtime);
  const others = listFolder(root).map((id) => ({ state: (...parts: string[]) => join(root, id, ...parts) }));
  const found = others
    .filter((other) => other.state() !== home.state())
    .flatMap((other) => listFolder(other.state('vaults')).map((name) => new Vault(other, name)));
  const agent = found.length > 0 && (await agentIdOf(home));
  return found
    .filter((vault) => `${readBytes(vault.state(AGENT_FILE))}` === agent)
    .map((vault) => {
      let own = new Vault(home, vault.name);
      while (lookAt(own.root)) own = new Vault(home, `${own.name}-2`);
      mkdirSync(dirname(own.root), { recursive: true, mode: 0o700 });
      renameSync(vault.root, own.root);
      return `The vault ${own.name} has moved with it, to ${own.root}.`;
    });
}
