// A process that runs for months may have Node or selfsame's own files replaced under it. Such a process can neither
// start its helpers nor load the rest of its code, so it restarts as the version that is installed.

import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { lookAt } from '../../base/files/files.ts';
import { packageRoot, selfCommand } from '../../base/system/package.ts';
import { MINUTE, SECOND } from '../../base/text/quantity.ts';
import { pause } from '../../base/time/pause.ts';
import type { Runtime } from '../../kernel/home/home.ts';
import { starterText } from './starter.ts';

/** An installer puts its files in place one by one, so the new selfsame has to start twice, this far apart. */
const SETTLING = 2 * SECOND;

/** A fingerprint of the installed Node and selfsame, which changes when Node is removed or selfsame is replaced. */
function installation(): string {
  const main = lookAt(join(packageRoot, 'dist', 'main.mjs'));
  return [existsSync(selfCommand[0]), main?.ino, main?.mtimeMs, main?.birthtimeMs].join();
}

/**
 * Restarts a long-running process, the daemon or a fleet's worker, after an upgrade. The process does its work inside
 * `run`, and stops when `signal` aborts. Once the new installation (the successor) is seen to start, and no
 * `undisturbed` work is under way, the watcher aborts `signal` and replaces the process through the starter script.
 */
export class UpgradeWatcher {
  readonly #runtime: Runtime;
  readonly #stop: AbortSignal;
  readonly #ready = new AbortController();
  readonly #own = installation();
  #replacedAt: number | undefined;
  #working = 0;
  /** Aborts when `stop` does, or when the successor starts and no work is under way. */
  readonly signal: AbortSignal;

  constructor(runtime: Runtime, stop: AbortSignal) {
    this.#runtime = runtime;
    this.#stop = stop;
    this.signal = AbortSignal.any([stop, this.#ready.signal]);
  }

  get isReplaced(): boolean {
    this.#replacedAt = installation() === this.#own ? undefined : (this.#replacedAt ?? performance.now());
    return this.#replacedAt !== undefined;
  }

  #arguments(words: string[]): string[] {
    return ['-c', starterText(this.#runtime), 'selfsame', ...words];
  }

  #successorStarts(): Promise<boolean> {
    const options = { env: this.#runtime.env, timeout: MINUTE };
    return promisify(execFile)('/bin/sh', this.#arguments(['--help']), options).then(
      () => true,
      () => false,
    );
  }

  async #watch(signal: AbortSignal): Promise<void> {
    let startedAs: string | undefined;
    for (; !signal.aborted; await pause(SETTLING, signal)) {
      const now = installation();
      const starts = this.isReplaced && this.#working === 0 && (await this.#successorStarts());
      if (starts && startedAs === now) this.#ready.abort();
      startedAs = starts ? now : undefined;
    }
  }

  /** Whether this selfsame has been gone for longer than `patience`, with no successor. */
  async isOrphaned(patience: number): Promise<boolean> {
    const isLate = this.isReplaced && performance.now() - (this.#replacedAt ?? 0) >= patience;
    return isLate && !(await this.#successorStarts());
  }

  /** Does work that a handover must not cut short. */
  async undisturbed<T>(work: () => Promise<T>): Promise<T> {
    this.#working++;
    try {
      return await work();
    } finally {
      this.#working--;
    }
  }

  /**
   * Runs `main`, which must end when `signal` aborts. After an upgrade, the successor then replaces this process and
   * keeps its process id.
   */
  async run<T>(say: (line: string) => void, main: () => Promise<T>): Promise<T> {
    const over = new AbortController();
    const watching = this.#watch(AbortSignal.any([this.signal, over.signal]));
    const result = await main().finally(() => over.abort());
    await watching;
    if (this.#stop.aborted || !this.#ready.signal.aborted) return result;
    say('Node or selfsame has been upgraded, so it starts again.');
    await new Promise((written) => process.stdout.write('', written));
    process.execve?.('/bin/sh', ['sh', ...this.#arguments(process.argv.slice(2))], this.#runtime.env);
    return result;
  }
}
