// The folder of secrets that the operator gives each worker: NAME.key, and NAME.secrets for an agent that has any.

import { mkdirSync, renameSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { parseJson, readBytes, removeAll, writeWhole } from '../../base/files/files.ts';
import { signerFor } from '../../base/git/signing.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { decodeText } from '../../base/text/text.ts';
import type { Home, Runtime } from '../../kernel/home/home.ts';
import { readKey } from '../../kernel/home/keeper.ts';
import { stateRoot } from '../../kernel/home/state-folder.ts';
import { removeSecret, type StoredSecret } from '../../kernel/secrets/store.ts';
import { runtimeOnlyVariables } from '../../kernel/secrets/variables.ts';

/** The variable that names the folder. */
export const FLEET_KEYS = 'SELFSAME_FLEET_KEYS';

const PRIVATE = { mode: 0o600, durable: true };

export function keysFolder(runtime: Runtime): string {
  const given = runtime.env[FLEET_KEYS];
  if (given && !isAbsolute(given)) throw new Refusal(`${FLEET_KEYS} must be a full path.`);
  return given || join(stateRoot(runtime), 'fleet', 'keys');
}

const pathOf = (runtime: Runtime, name: string, kind: 'key' | 'secrets') =>
  join(keysFolder(runtime), `${name}.${kind}`);

export function findKey(runtime: Runtime, name: string): string | undefined {
  const path = pathOf(runtime, name, 'key');
  const key = readBytes(path)?.toString();
  if (key !== undefined && !signerFor(key)) throw new Refusal(`${path} is not a keeper's key.`);
  return key;
}

export function requireKey(runtime: Runtime, name: string): string {
  const key = findKey(runtime, name);
  if (key) return key;
  throw new Refusal(
    `There is no ${pathOf(runtime, name, 'key')}.`,
    `Copy it from where \`fleet add\` ran, or name its folder in ${FLEET_KEYS}.`,
  );
}

/** Writes or removes a file. The old one is renamed and kept, since it may be the only copy of a key. */
function replace(path: string, text: string | undefined, now: number): void {
  const old = readBytes(path)?.toString();
  if (old === text) return;
  if (old !== undefined) renameSync(path, `${path}.replaced-${now}`);
  if (text !== undefined) writeWhole(path, text, PRIVATE);
}

/**
 * Writes an agent's key and secrets to the keys folder, and returns the paths. A secret that only the runtime holds,
 * such as a chat bot's token, is left out, since no worker uses it.
 */
export function exportKeys(home: Home, name: string): string[] {
  const keyPath = pathOf(home.runtime, name, 'key');
  const secretsPath = pathOf(home.runtime, name, 'secrets');
  const secrets = [...home.storedSecrets()]
    .filter(([each]) => !runtimeOnlyVariables(home).includes(each))
    .map(([each, { value, kinds }]) => [each, { value, kinds }]);
  mkdirSync(keysFolder(home.runtime), { recursive: true, mode: 0o700 });
  replace(keyPath, readKey(home.state()), home.now());
  replace(secretsPath, secrets.length > 0 ? JSON.stringify(Object.fromEntries(secrets)) : undefined, home.now());
  return secrets.length > 0 ? [keyPath, secretsPath] : [keyPath];
}

export function removeKeys(runtime: Runtime, name: string): void {
  for (const kind of ['key', 'secrets'] as const) removeAll(pathOf(runtime, name, kind));
}

/** Makes a copy hold exactly the secrets in the folder. */
export function importSecrets(home: Home, name: string): void {
  const path = pathOf(home.runtime, name, 'secrets');
  const bytes = readBytes(path);
  const given = (bytes ? parseJson(decodeText(bytes)) : {}) as Record<string, StoredSecret> | undefined;
  const entries = Object.entries(given ?? {});
  const isSound = ([each, secret]: (typeof entries)[number]) =>
    /^\w+$/.test(each) &&
    typeof secret?.value === 'string' &&
    Array.isArray(secret.kinds) &&
    secret.kinds.every((kind) => kind === 'work');
  if (!given || !entries.every(isSound))
    throw new Refusal(
      `${path} cannot be read.`,
      'It must be JSON without comments or trailing commas: {"NAME": {"value": "...", "kinds": ["work"]}}, or with "kinds": [].',
    );
  const stored = home.storedSecrets();
  for (const each of stored.keys()) if (!Object.hasOwn(given, each)) removeSecret(home.state(), each);
  for (const [each, { value, kinds }] of entries)
    if (stored.get(each)?.value !== value || `${stored.get(each)?.kinds}` !== `${kinds}`)
      home.storeSecret(each, value, kinds);
}
