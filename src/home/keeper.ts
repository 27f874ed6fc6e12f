import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { parseJson, readBytes, readJson, writeWhole } from './files.ts';
import type { Repository } from './repository.ts';
import type { Runtime } from './runtime.ts';
import { newPrivateKey, Signer } from './signing.ts';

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

export function userHome(runtime: Runtime): string {
  return runtime.env.HOME || homedir();
}

export function expandTilde(runtime: Runtime, path: string): string {
  return path.startsWith('~/') ? join(userHome(runtime), path.slice(2)) : path;
}

/** Holds every home's key, desk and raw logs. */
export function stateRoot(runtime: Runtime): string {
  const base = runtime.env.XDG_STATE_HOME;
  return join(base && isAbsolute(base) ? base : join(userHome(runtime), '.local', 'state'), 'selfsame');
}

function copyId(root: string): string | undefined {
  const id = readBytes(join(root, '.git', 'selfsame', 'id'))?.toString();
  return id && /^[0-9a-f]{12}$/.test(id) ? id : undefined;
}

/**
 * This working copy's folder outside the home. The id that finds it lives in `.git`, so it follows a move but not a
 * clone. A `cp -r` carries the id along, and is told apart by the original still being there.
 */
export function findState(repository: Repository, runtime: Runtime): string | undefined {
  const id = copyId(repository.root);
  if (!id) return undefined;
  const state = join(stateRoot(runtime), id);
  const original = readBytes(join(state, 'home'))?.toString();
  return original && (original === repository.root || copyId(original) !== id) ? state : undefined;
}

/** Makes this working copy's state folder, or records that the home has moved. */
export function bindState(repository: Repository, runtime: Runtime): string {
  const found = findState(repository, runtime);
  const id = randomBytes(6).toString('hex');
  const state = found ?? join(stateRoot(runtime), id);
  if (readBytes(join(state, 'home'))?.toString() === repository.root) return state;
  mkdirSync(state, { recursive: true, mode: 0o700 });
  writeWhole(join(state, 'home'), repository.root, { durable: true });
  if (!found) writeWhole(join(repository.local, 'id'), id, { durable: true });
  return state;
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
/** It makes a copy a bud that runs wakes. See `buds/membership.ts`. */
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
export function makeKey(state: string, previous: Partial<KeeperRecord>, runtime: Runtime): KeeperRecord {
  const key = newPrivateKey(runtime.keySeed);
  writeKey(state, key);
  const epoch = (Number(previous.epoch) || 0) + 1;
  return { publicKey: new Signer(key).publicKey, epoch, claimedAt: new Date(runtime.now()).toISOString() };
}
