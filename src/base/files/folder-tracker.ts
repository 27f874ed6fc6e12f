// Lets a process that is at work in a home follow it when the owner renames or moves its folder.
import { closeSync, fstatSync, openSync, readlinkSync, statSync } from 'node:fs';

/** A home's path is asked for thousands of times in a wake, so the disk is asked at most this often, in milliseconds. */
const LOOK_EVERY = 2;

/** By each path at which its folder has been. */
const anchors = new Map<string, FolderTracker>();

/** An open folder. Linux says where one is now; elsewhere, and after a move to another disk, it is only known to be gone. */
export class FolderTracker {
  readonly #descriptor: number;
  readonly #opened: { dev: bigint; ino: bigint };
  #path: string;
  #lookedAt = performance.now();

  constructor(path: string) {
    this.#descriptor = openSync(path, 'r');
    this.#opened = fstatSync(this.#descriptor, { bigint: true });
    this.#path = path;
    anchors.set(path, this);
  }

  #isAt(path: string): boolean {
    try {
      const { dev, ino } = statSync(path, { bigint: true });
      return dev === this.#opened.dev && ino === this.#opened.ino;
    } catch {
      return false;
    }
  }

  /** Where the folder is now, or undefined if it is gone. */
  find(): string | undefined {
    this.#lookedAt = performance.now();
    if (this.#isAt(this.#path)) return this.#path;
    if (process.platform !== 'linux') return undefined;
    const path = readlinkSync(`/proc/self/fd/${this.#descriptor}`);
    if (!this.#isAt(path)) return undefined;
    this.#path = path;
    anchors.set(path, this);
    return path;
  }

  /** Where the folder was last seen. */
  get path(): string {
    if (performance.now() - this.#lookedAt > LOOK_EVERY) this.find();
    return this.#path;
  }

  release(): void {
    for (const [path, anchor] of anchors) if (anchor === this) anchors.delete(path);
    closeSync(this.#descriptor);
  }
}

/** Where the folder that was at `path` is now. Without an anchor on it, that is `path`. */
export function follow(path: string): string {
  return anchors.get(path)?.path ?? path;
}

/** Follows the folder while `work` runs, unless this process does already. */
export async function whileFollowing<T>(path: string, work: () => Promise<T>): Promise<T> {
  const anchor = anchors.has(path) ? undefined : new FolderTracker(path);
  try {
    return await work();
  } finally {
    anchor?.release();
  }
}
