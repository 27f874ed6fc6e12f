// Where a working copy keeps what must never enter its home.
import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { readBytes, writeWhole } from './files.ts';
import type { Repository } from './repository.ts';
import type { Runtime } from './runtime.ts';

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
