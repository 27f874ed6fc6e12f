// Lets a process that is at work in a home follow it when the owner renames or moves its folder.
import { closeSync, fstatSync, openSync, readlinkSync, statSync } from 'node:fs';

/** A home's path is asked for thousands of times in a wake, so the disk is asked at most this often, in milliseconds. */
const RECHECK_MS = 2;

/** The trackers of this process, under every path at which their folder has been. */
const trackers = new Map<string, FolderTracker>();

/**
 * Keeps a folder open, so that `follow` can say where the folder is after a move. Linux reports the current path of an
 * open folder. On other systems, and after a move to another disk, a tracker can only tell that the folder is gone.
 */
export class FolderTracker {
  readonly #descriptor: number;
  readonly #opened: { dev: bigint; ino: bigint };
  #path: string;
  #checkedAt = performance.now();

  constructor(path: string) {
    this.#descriptor = openSync(path, 'r');
    this.#opened = fstatSync(this.#descriptor, { bigint: true });
    this.#path = path;
    trackers.set(path, this);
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
    this.#checkedAt = performance.now();
    if (this.#isAt(this.#path)) return this.#path;
    if (process.platform !== 'linux') return undefined;
    const path = readlinkSync(`/proc/self/fd/${this.#descriptor}`);
    if (!this.#isAt(path)) return undefined;
    this.#path = path;
    trackers.set(path, this);
    return path;
  }

  /** Where the folder was last seen. */
  get path(): string {
    if (performance.now() - this.#checkedAt > RECHECK_MS) this.find();
    return this.#path;
  }

  release(): void {
    for (const [path, tracker] of trackers) if (tracker === this) trackers.delete(path);
    closeSync(this.#descriptor);
  }
}

/** The current path of the folder that was at `path`. For a folder without a tracker, that is `path` itself. */
export function follow(path: string): string {
  return trackers.get(path)?.path ?? path;
}
