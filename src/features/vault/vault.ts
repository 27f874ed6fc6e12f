// Vaults lie in the state folder, which is hidden from every sandbox and is not part of any copy of the home.

import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lookAt, readBytes } from '../../base/files/files.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { PrivateFolder } from '../../kernel/records/private-folders.ts';

/**
 * A folder outside the home for a client's material. A wake in the vault works in `root`, and its letters, notes and
 * transcript go to `record`. The home's ledger gets only the cost and the vault's `id`.
 */
export class Vault implements PrivateFolder {
  readonly name: string;
  readonly root: string;
  /** The runtime's part, which a wake can read and not write. */
  readonly record: string;

  constructor(home: Pick<Home, 'state'>, name: string) {
    this.name = name;
    this.root = home.state('vaults', name);
    this.record = join(this.root, '.selfsame');
  }

  /** A path in the vault's own state folder, which no wake can see. */
  state(...parts: string[]): string {
    return join(this.record, '.git', 'selfsame', ...parts);
  }

  get access(): PrivateFolder['access'] {
    return {
      read: [this.record, join(this.root, 'brief.md')].filter((path) => !lookAt(path)?.isSymbolicLink()),
      hide: [join(this.record, '.git')],
      env: { SELFSAME_VAULT: this.root, SELFSAME_KIND: 'work' },
    };
  }

  /** A random id that the ledger uses in place of the name, since the name may be a client's. */
  get id(): string | undefined {
    return readBytes(this.state('vault-id'))?.toString();
  }
}

export function listVaults(home: Home): Vault[] {
  const folder = home.findInState('vaults');
  const names = folder ? listFolder(folder).filter((name) => lookAt(join(folder, name))?.isDirectory()) : [];
  const vaults = names.map((name) => new Vault(home, name));
  // A wake may have locked its own folder, and with it the record that its landing needs.
  for (const { root } of vaults) if (((lookAt(root)?.mode ?? 0o700) & 0o700) !== 0o700) chmodSync(root, 0o700);
  return vaults;
}

export function vaultOf(home: Home, { vault }: { vault?: string }): Vault | undefined {
  return vault ? listVaults(home).find(({ id }) => id === vault) : undefined;
}
