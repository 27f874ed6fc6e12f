import { appendFileSync, mkdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lookAt, removeAll } from '../../base/files/files.ts';
import { KB, MB } from '../../base/text/quantity.ts';
import type { Home } from '../home/home.ts';
import type { Secrets } from '../secrets/secrets.ts';

const FILES_KEPT = 100;
const FILE_BYTES = MB;
const LINE_CHARACTERS = 32 * KB;

/** The file with what a wake's engine printed, while this machine still has it. */
export function findLog(home: Home, id: string): string | null {
  const path = home.findInState(join('logs', `${id}.log`));
  return path && lookAt(path) ? path : null;
}

/**
 * What an engine printed, kept outside the home for debugging. When a wake's file fills, it becomes `ID.1.log` and
 * a new one starts, so the end of a run is always there.
 */
export class RawLog {
  readonly #stem: string;
  readonly #secrets: Secrets;
  #lines: string[] = [];
  #bufferedLength = 0;

  constructor(folder: string, id: string, secrets: Secrets) {
    mkdirSync(folder, { recursive: true });
    const names = listFolder(folder);
    // Logs that are dated after this wake come from a clock that was ahead. They go first, or they would never be
    // removed.
    const isAhead = (name: string) => name.slice(0, 8) > id.slice(0, 8);
    const oldestFirst = [...names.filter(isAhead), ...names.filter((name) => !isAhead(name))];
    for (const name of oldestFirst.slice(0, 2 - FILES_KEPT)) removeAll(join(folder, name));
    this.#stem = join(folder, id);
    this.#secrets = secrets;
  }

  add(line: string): void {
    const kept = line.length > LINE_CHARACTERS ? `${line.slice(0, LINE_CHARACTERS)}…` : line;
    this.#lines.push(kept);
    this.#bufferedLength += kept.length + 1;
    if (this.#bufferedLength > 64 * KB) this.flush();
  }

  flush(): void {
    if (this.#lines.length === 0) return;
    const text = this.#secrets.redactLog(`${this.#lines.join('\n')}\n`);
    this.#lines = [];
    this.#bufferedLength = 0;
    const path = `${this.#stem}.log`;
    try {
      if ((lookAt(path)?.size ?? 0) + Buffer.byteLength(text) > FILE_BYTES) renameSync(path, `${this.#stem}.1.log`);
      appendFileSync(path, text, { mode: 0o600 });
    } catch {
      // A debugging log that cannot be written must not fail the wake.
    }
  }
}
