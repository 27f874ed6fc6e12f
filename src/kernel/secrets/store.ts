// The secrets that `selfsame secret set` keeps in a copy's state folder.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, readJson, removeAll, writeWhole } from '../../base/files/files.ts';

export interface StoredSecret {
  value: string;
  /** The kinds of wake that get it in their environment. With none, only the runtime has it. */
  kinds: string[];
  at: string;
}

/** Each secret has its own file, so that two commands never write the same one by accident, and none needs a lock. */
function pathOf(state: string, name: string): string {
  return join(state, 'secrets', `${name}.json`);
}

export function readStore(state: string | undefined): Map<string, StoredSecret> {
  const stored = new Map<string, StoredSecret>();
  if (!state) return stored;
  for (const file of listFolder(join(state, 'secrets'))) {
    const name = /^(\w+)\.json$/.exec(file)?.[1];
    const secret = name ? readJson<StoredSecret>(pathOf(state, name)) : undefined;
    if (name && typeof secret?.value === 'string' && Array.isArray(secret.kinds)) stored.set(name, secret);
  }
  return stored;
}

export function writeSecret(state: string, name: string, secret: StoredSecret): void {
  mkdirSync(join(state, 'secrets'), { recursive: true, mode: 0o700 });
  writeWhole(pathOf(state, name), JSON.stringify(secret), { mode: 0o600, durable: true });
}

export function removeSecret(state: string, name: string): void {
  removeAll(pathOf(state, name));
}
