import { hash } from 'node:crypto';

/** What selfsame takes from the machine: the time, chance and the environment. Tests and simulations pass their own. */
export interface System {
  now(): number;
  /** In [0, 1). For ids, not for keys. */
  random(): number;
  env: Record<string, string | undefined>;
  /** Milliseconds that never jump, for timing a wake. If left out, the process's own. */
  stopwatch?(): number;
  /**
   * For a home that has to come out the same each time, as in a simulation. The home's signing key is derived from this
   * seed, and so is no secret.
   */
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
