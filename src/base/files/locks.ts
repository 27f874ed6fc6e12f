import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock, unlock } from 'fs-native-extensions';

/** The operating system frees a lock when its holder dies, so there is no such thing as a stale one. */
export interface Lock {
  release(): void;
}

const held = new Set<number>();

/** Git children inherit these, so that one that outlives a killed selfsame finishes before anyone else starts. */
export function heldLockDescriptors(): number[] {
  return [...held];
}

/** Waits up to `patience` milliseconds for the lock. It makes the lock's folder and none above, so never a deleted home. */
export async function acquire(path: string, patience: number): Promise<Lock | undefined> {
  if (existsSync(dirname(dirname(path)))) mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(path, 'a', 0o600);
  const deadline = performance.now() + patience;
  while (!tryLock(fd)) {
    if (performance.now() >= deadline) {
      closeSync(fd);
      return undefined;
    }
    await sleep(10);
  }
  held.add(fd);
  return {
    release() {
      if (!held.delete(fd)) return;
      unlock(fd);
      closeSync(fd);
    },
  };
}

/** Writes nothing. The probe holds a shared lock for an instant, so whoever wants the lock needs a little patience. */
export function isLocked(path: string): boolean {
  let fd: number;
  try {
    fd = openSync(path, 'r');
  } catch {
    return false;
  }
  try {
    return !tryLock(fd, { shared: true });
  } finally {
    closeSync(fd);
  }
}
