// How well a repeated rationale or lens is told from a new one. The pairs are model-written and model-labelled.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { undecidedPairs } from '../src/features/bets/cold-wake.ts';
import { type Comparer, comparerFor, type Pair } from '../src/features/bets/meaning.ts';
import { repeatsInWords, verdictOfWords } from '../src/features/bets/sameness.ts';
import { systemRuntime } from '../src/features.ts';
import { Home } from '../src/kernel/home/home.ts';
import { bin, env, installModels, node, scratch } from './harness.ts';

type Labelled = { kind: string; a: string; b: string; same: boolean };

/** The thresholds were chosen on the lines before this one. */
const FIRST_HELD_OUT = 100;

const percent = (part: number, whole: number) => `${((100 * part) / whole).toFixed(0)}% (${part} of ${whole})`;

async function score(name: string, all: Labelled[], compare: (pairs: Pair[]) => Promise<Comparer>): Promise<void> {
  const { repeats, warning } = await compare(all.map(({ a, b }) => [b, a]));
  if (warning) throw new Error(warning);
  const found = all.filter(({ a, b }) => repeats(b, a));
  const [right, wanted] = [found, all].map((some) => some.filter(({ same }) => same).length) as [number, number];
  console.log(`sameness, ${name}: precision ${percent(right, found.length)}, recall ${percent(right, wanted)}`);

  const lenses = all.filter(({ kind }) => kind === 'lens');
  const pools = lenses.map((own) => lenses.filter((other) => other !== own).map(({ a }): Pair => [own.b, a]));
  const inPool = await compare(pools.flat());
  const stale = pools.filter((pool) => pool.some((pair) => inPool.repeats(...pair))).length;
  console.log(`  a lens taken for one of ${lenses.length - 1} others: ${percent(stale, lenses.length)}`);
}

/** No model is asked here: this counts what would be put to one, and what words settle without it. */
function countColdWakes(all: Labelled[]): void {
  for (const [name, isSame] of [
    ['true repeats', true],
    ['distinct texts', false],
  ] as const) {
    const some = all.filter(({ same }) => same === isSame);
    const asked = some.filter(({ a, b }) => undecidedPairs([[b, a]]).length > 0).length;
    const repeats = some.filter(({ a, b }) => verdictOfWords(b, a) === 'repeat').length;
    console.log(`sameness, in a wake, ${name}: put to a cold wake ${percent(asked, some.length)}`);
    console.log(`  by words alone, ${repeats} taken for repeats and ${some.length - asked - repeats} for new`);
  }
}

export async function benchSameness(withModels: boolean): Promise<void> {
  const lines = readFileSync(join(import.meta.dirname, 'data/sameness-pairs.jsonl'), 'utf8')
    .trim()
    .split('\n');
  const pairs = lines.slice(FIRST_HELD_OUT).map((line) => JSON.parse(line) as Labelled);
  await score('by words', pairs, async () => ({ repeats: repeatsInWords }));
  countColdWakes(pairs);
  if (!withModels) return;
  installModels();
  const folder = join(scratch, 'sameness');
  node(bin, 'init', folder, '--yes', '--engine', 'demo');
  node(bin, '-C', folder, 'config', 'set', 'search.semantic', 'local');
  const home = Home.find(folder, { ...systemRuntime, now: Date.now, random: Math.random, env });
  await score('with the local model', pairs, (some) => comparerFor(home, some));
}
