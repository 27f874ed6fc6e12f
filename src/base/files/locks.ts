// Locks between processes, on files.
import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock, unlock } from 'fs-native-extensions';

/** A lock that this process holds. The operating system frees it when its holder dies, so no lock is ever stale. */
export interface Lock {
  release(): void;
}

const held = new Set<number>();

/**
 * The file descriptors of the locks that this process holds. Each git child inherits them, so a git that outlives a
 * killed selfsame finishes before another process gets the lock.
 */
export function heldLockDescriptors(): number[] {
  return [...held];
}

/**
 * Waits up to `timeout` milliseconds for the lock. Makes the lock's folder but none above it, so that a deleted home is
 * not made again.
 */
export async function acquire(path: string, timeout: number): Promise<Lock | undefined> {
  if (existsSync(dirname(dirname(path)))) mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(path, 'a', 0o600);
  const deadline = performance.now() + timeout;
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

/**
 * Whether any process holds the lock. Writes nothing. The test takes a shared lock for an instant, so a caller of
 * `acquire` should allow a short timeout.
 */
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
