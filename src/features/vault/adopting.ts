import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolder, lookAt, readBytes } from '../../base/files/files.ts';
import { agentId } from '../../cluster/bifrost/roster.ts';
import type { Home } from '../../kernel/home/home.ts';
import { stateRoot } from '../../kernel/home/state-folder.ts';
import { Vault } from './vault.ts';

export const AGENT_FILE = 'agent-id';

/** A new keeper in the same account takes over this agent's vaults, or its wakes could run without their wall. */
export async function adoptVaults(home: Home): Promise<string[]> {
  const root = stateRoot(home.runtime);
  const others = listFolder(root).map((id) => ({ state: (...parts: string[]) => join(root, id, ...parts) }));
  const found = others
    .filter((other) => other.state() !== home.state())
    .flatMap((other) => listFolder(other.state('vaults')).map((name) => new Vault(other, name)));
  const agent = found.length > 0 && (await agentId(home));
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
