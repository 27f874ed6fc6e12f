import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lookAt, parseJson } from '../../base/files/files.ts';
import { KB, MB } from '../../base/text/quantity.ts';
import { type Json, object } from './json.ts';

const POLL = 100;
const LONGEST_LINE = 4 * MB;
/** The folder is a wake's to write, so nothing in it may make one look take long. */
const MOST = { entries: 2000, files: 100, depth: 5, bytesAtOnce: 16 * MB };

function findRecords(root: string): string[] {
  const found: string[] = [];
  let entries = MOST.entries;
  const visit = (path: string, depth: number) => {
    const stats = entries-- > 0 ? lookAt(path) : undefined;
    if (stats?.isFile() && path.endsWith('.jsonl')) found.push(path);
    if (stats?.isDirectory() && depth < MOST.depth)
      for (const name of listFolder(path)) visit(join(path, name), depth + 1);
  };
  try {
    visit(root, 0);
  } catch {
    // What is open already is still read.
  }
  return found;
}

class Tail {
  readonly fd: number;
  #rest = Buffer.alloc(0);

  constructor(path: string) {
    this.fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  }

  *lines(): Generator<string> {
    if (!fstatSync(this.fd).isFile()) return;
    const chunk = Buffer.allocUnsafe(64 * KB);
    for (let total = 0; total < MOST.bytesAtOnce; total += chunk.length) {
      const length = readSync(this.fd, chunk);
      if (length === 0) return;
      const bytes = Buffer.concat([this.#rest, chunk.subarray(0, length)]);
      const end = bytes.lastIndexOf(0x0a) + 1;
      this.#rest = bytes.subarray(bytes.length - end > LONGEST_LINE ? bytes.length : end);
      if (end > 0) yield* bytes.toString('utf8', 0, end - 1).split('\n');
    }
  }
}

/**
 * Reads the records that a CLI appends to new `.jsonl` files under a folder, as it writes them. `look` reads at once,
 * and `stop` for the last time. A file that is deleted meanwhile is still followed.
 */
export function follow(folder: string, onRecord: (record: Json) => void): { look(): void; stop(): void } {
  const old = new Set(findRecords(folder));
  const tails = new Map<string, Tail>();
  const look = () => {
    for (const path of findRecords(folder)) {
      try {
        if (!old.has(path) && !tails.has(path) && tails.size < MOST.files) tails.set(path, new Tail(path));
      } catch {
        // The file has gone, or has been swapped for a link.
      }
    }
    for (const tail of tails.values()) for (const line of tail.lines()) onRecord(object(parseJson(line)));
  };
  const timer = setInterval(look, POLL);
  return {
    look,
    stop() {
      clearInterval(timer);
      look();
      for (const { fd } of tails.values()) closeSync(fd);
    },
  };
}
