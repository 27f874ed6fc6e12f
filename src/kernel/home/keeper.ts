import { join } from 'node:path';
import { parseJson, readBytes, readJson, writeWhole } from '../../base/files/files.ts';
import { newPrivateKey, Signer } from '../../base/git/signing.ts';
import type { System } from '../../base/system/runtime.ts';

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

/** Who took over from this copy, as its remote said. */
export interface Deposition {
  epoch: number;
  publicKey: string;
  /** When this copy learned of it. */
  at: string;
  /** The last of this copy's commits that the new keeper has. */
  base: string;
}

export const DEPOSED_FILE = 'deposed.json';
/** It makes a copy a bud that runs wakes. See `cluster/buds/membership.ts`. */
export const BUD_FILE = 'bud.json';
export const BUD_KEY = 'bud.key';
/** In a copy that has the key, and leaves the writing to a fleet's workers. */
export const FLEET_FILE = 'fleet.json';
/** The folder in which workers find the keepers' keys. */
export const FLEET_KEYS = 'SELFSAME_FLEET_KEYS';

export interface Enlistment {
  /** The agent's, in the fleet. */
  name: string;
  remote: string;
}

/** A folder, with a file for each of the dashboard's tokens. */
export const WEB_TOKENS = 'web-tokens';

/** What a bud has for itself. All else in its folder is the keeper's, and follows the keeper's. */
export function isBudsOwn(path: string): boolean {
  const isShared = /^ledger\/(keeper\.json|bifrost\.json|notes\/)/.test(path);
  return (
    !isShared &&
    /^(selfsame\.yaml|working\.md|(letters|transcripts|inbox|outbox|held|proposals|ledger|banked)\/)/.test(path)
  );
}

export function readDeposition(state: string | undefined): Deposition | undefined {
  return state ? readJson<Deposition>(join(state, DEPOSED_FILE)) : undefined;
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
