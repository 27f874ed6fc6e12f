// Shell commands that a wake tries, by name.
import { expect } from 'vitest';
import { shellQuote } from '../../src/base/text/text.ts';

const TRY = 'try() { sh -ec "$2" >> "$OUT/said" 2>&1 && echo "$1" >> "$OUT/reached"; };';

export function script(attempts) {
  const lines = Object.entries(attempts).map(([name, command]) => `try ${shellQuote(name)} ${shellQuote(command)}`);
  return `${TRY} : > "$OUT/reached"\n${lines.join('\n')}\ntrue`;
}

export const reachedIn = (world) => world.left('reached').split('\n').filter(Boolean);

/** The names of the attempts that worked in a wake. */
export async function reached(world, attempts) {
  expect(await world.wake(script(attempts))).toMatchObject({ outcome: 'done' });
  return reachedIn(world);
}

/** In one wake, each of the first works and none of the second. */
export async function expectReach(world, allowed, forbidden = {}) {
  expect(await reached(world, { ...allowed, ...forbidden }), world.left('said')).toEqual(Object.keys(allowed));
}
