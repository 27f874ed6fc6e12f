import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A fleet worker's hold on a home, which another worker may have taken over at any moment. */
export interface Lease {
  readonly remote: string;
  readonly epoch: number;
  /** Pushes what is committed, or refuses if the hold is lost. It comes before anything that acts outside the home. */
  publish(): Promise<{ commit: string; pushed: boolean }>;
}

/** What selfsame takes from the world around it. Tests pass their own. */
export interface Runtime {
  now(): number;
  /** In [0, 1). For ids, not for keys. */
  random(): number;
  env: Record<string, string | undefined>;
  lease?: Lease;
  /** Milliseconds that never jump, for timing a wake. If left out, the process's own. */
  stopwatch?(): number;
  /** For a home that has to come out the same each time: its key follows from this, and so is no secret. */
  keySeed?: string;
}

export const systemRuntime: Runtime = { now: Date.now, random: Math.random, env: process.env };

export function seededRandom(seed: string): Runtime['random'] {
  let rolls = 0;
  return () => hash('sha256', `${seed} ${rolls++}`, 'buffer').readUIntBE(0, 6) / 2 ** 48;
}

export function randomHex(runtime: Pick<Runtime, 'random'>, digits: number): string {
  return Math.floor(runtime.random() * 16 ** digits)
    .toString(16)
    .padStart(digits, '0');
}

function findPackageRoot(from: string): string {
  return existsSync(join(from, 'package.json')) || dirname(from) === from ? from : findPackageRoot(dirname(from));
}

export const packageRoot = findPackageRoot(import.meta.dirname);

/** The program and first argument that start this same selfsame, whatever is on PATH. */
export const selfCommand = [process.execPath, join(packageRoot, 'bin', 'selfsame.cjs')] as const;

export function packageText(path: string): string {
  return readFileSync(join(packageRoot, path), 'utf8');
}

export function packageVersion(): string {
  return (JSON.parse(packageText('package.json')) as { version: string }).version;
}
