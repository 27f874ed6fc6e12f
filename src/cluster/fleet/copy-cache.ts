// One worker's copies of the homes that it has visited.
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lookAt, removeAll } from '../../base/files/files.ts';
import { acquire, type Lock } from '../../base/files/locks.ts';
import { Home, type Runtime } from '../../kernel/home/home.ts';
import type { Delegation } from '../../kernel/home/role.ts';
import { stateRoot } from '../../kernel/home/state-folder.ts';
import { SIDE_SLOTS, WRITER } from '../../kernel/records/slots.ts';
import { killLeftoversAt } from '../../kernel/wake/recover.ts';
import { digestOf } from '../lanes/note.ts';
import { openCopy, removeCopy } from './copy.ts';

/** In the state folder, which no wake can see. */
export const fleetFolder = (runtime: Runtime, ...parts: string[]) => join(stateRoot(runtime), 'fleet', ...parts);

/**
 * The folder in which one worker process keeps its copies of homes. When it is full, the copy that was used longest ago
 * is removed.
 */
export class CopyCache {
  /** Tells this cache from those of other workers in the same account. */
  readonly number: number;
  /** The agents that are being visited. */
  readonly inUse = new Set<string>();
  readonly #runtime: Runtime;
  readonly #most: number;
  readonly #lock: Lock;

  private constructor(runtime: Runtime, most: number, number: number, lock: Lock) {
    this.number = number;
    this.#runtime = runtime;
    this.#most = most;
    this.#lock = lock;
  }

  /** Locks the first cache that no worker is using, and ends any engine that its last worker left running. */
  static async take(runtime: Runtime, most: number): Promise<CopyCache> {
    mkdirSync(fleetFolder(runtime), { recursive: true });
    for (let number = 1; ; number++) {
      const lock = await acquire(fleetFolder(runtime, `worker-${number}.lock`), 0);
      if (!lock) continue;
      const cache = new CopyCache(runtime, most, number, lock);
      for (const { home } of cache.#copies())
        for (const slot of home?.findInState() ? [WRITER, ...SIDE_SLOTS] : [])
          await killLeftoversAt(home as Home, slot);
      return cache;
    }
  }

  get #folder(): string {
    return fleetFolder(this.#runtime, `worker-${this.number}`);
  }

  #copies() {
    return listFolder(this.#folder).map((each) => {
      const folder = join(this.#folder, each);
      const [name = ''] = listFolder(folder);
      const home = name ? new Home(join(realpathSync(folder), name), this.#runtime) : undefined;
      return { folder, name, home, usedAt: lookAt(folder)?.mtimeMs ?? 0 };
    });
  }

  #makeRoom(): void {
    const over = listFolder(this.#folder).length + 1 - this.#most;
    if (over <= 0) return;
    const idle = this.#copies().filter(({ name }) => !this.inUse.has(name));
    for (const { folder, home } of idle.sort((one, other) => one.usedAt - other.usedAt).slice(0, over))
      if (home) removeCopy(home);
      else removeAll(folder);
  }

  /**
   * Opens an agent's copy. If the name has come to mean another remote or key, the agent gets a new copy, with nothing
   * of the old one.
   */
  open(delegation: Delegation, key: string, runtime: Runtime): Promise<Home> {
    const folder = join(this.#folder, digestOf(JSON.stringify([delegation, key])));
    if (!lookAt(folder)) this.#makeRoom();
    return openCopy(folder, delegation, key, runtime);
  }

  release(): void {
    this.#lock.release();
  }
}
