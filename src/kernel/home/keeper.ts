// The keeper is the one copy of a home that may write the self. The home names the keeper's public key, and the private
// key is in that copy's state folder.
import { join } from 'node:path';
import { parseJson, readBytes, writeWhole } from '../../base/files/files.ts';
import { newPrivateKey, Signer } from '../../base/git/signing.ts';
import type { System } from '../../base/system/system.ts';

export const KEEPER_FILE = 'ledger/keeper.json';

export interface KeeperRecord {
  /** In OpenSSH's form. */
  publicKey: string;
  /** Rises by one at each claim. */
  epoch: number;
  claimedAt: string;
}

export function parseKeeperRecord(text: string | undefined): Partial<KeeperRecord> {
  return (parseJson(text ?? '') ?? {}) as Partial<KeeperRecord>;
}

export function readKey(state: string | undefined, name = 'keeper.key'): string | undefined {
  return state && readBytes(join(state, name))?.toString();
}

export function writeKey(state: string, key: string): void {
  writeWhole(join(state, 'keeper.key'), key, { mode: 0o600, durable: true });
}

/** Stores a new private key and returns the record that makes its holder the keeper. */
export function makeKey(state: string, previous: Partial<KeeperRecord>, runtime: System): KeeperRecord {
  const key = newPrivateKey(runtime.keySeed);
  writeKey(state, key);
  const epoch = (Number(previous.epoch) || 0) + 1;
  return { publicKey: new Signer(key).publicKey, epoch, claimedAt: new Date(runtime.now()).toISOString() };
}
