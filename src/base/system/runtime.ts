import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** What selfsame takes from the machine: the time, chance and the environment. Tests and simulations pass their own. */
export interface System {
  now(): number;
  /** In [0, 1). For ids, not for keys. */
  random(): number;
  env: Record<string, string | undefined>;
  /** Milliseconds that never jump, for timing a wake. If left out, the process's own. */
  stopwatch?(): number;
  /** For a home that has to come out the same each time: its key follows from this, and so is no secret. */
  keySeed?: string;
}

export const realSystem: System = { now: Date.now, random: Math.random, env: process.env };

export function seededRandom(seed: string): System['random'] {
  let rolls = 0;
  return () => hash('sha256', `${seed} ${rolls++}`, 'buffer').readUIntBE(0, 6) / 2 ** 48;
}

export function randomHex(runtime: Pick<System, 'random'>, digits: number): string {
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
