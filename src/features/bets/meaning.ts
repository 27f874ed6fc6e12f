// Decides by embeddings whether a text repeats an earlier one. Two texts about one bet are always near each other, so
// only the words in which they differ are embedded.

import { explain } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { modelsOf } from '../search/models.ts';
import { hasNewFigure, ownWords, repeatsInWords } from './sameness.ts';

export type Pair = [text: string, earlier: string];

/**
 * Tells the rules whether a rationale or a lens repeats an earlier one. The rules are synchronous, so whatever needs a
 * model is worked out beforehand, by `comparerFor` here or by `withColdWake`.
 */
export interface Comparer {
  repeats(text: string, earlier: string): boolean;
  /** Why a model could not be asked, so that the comparison is a weaker one. */
  warning?: string;
}

const EMBEDDED_AT_ONCE = 64;

/** Models differ in how near they put unrelated texts. The mean cosine among these texts gives that baseline. */
const UNRELATED = [
  'harbour crane lifts containers',
  'violin sonata minor key',
  'tax return filing deadline',
  'glacier melts summer heat',
  'recipe garlic lentil soup',
  'football referee penalty kick',
  'database index query plan',
  'toddler bedtime story',
];

/** The threshold rises with the number of earlier texts, because among many, one is near by chance. */
const threshold = (compared: number) => 0.26 + 0.08 * Math.log10(compared);

function cosine(one: number[], other: number[]): number {
  const dot = (left: number[], right: number[]) => left.reduce((sum, value, at) => sum + value * (right[at] ?? 0), 0);
  return dot(one, other) / (Math.sqrt(dot(one, one) * dot(other, other)) || 1);
}

async function embedAll(home: Home, texts: string[]): Promise<Map<string, number[]>> {
  const vectors = new Map<string, number[]>();
  for (let from = 0; from < texts.length; from += EMBEDDED_AT_ONCE) {
    const some = texts.slice(from, from + EMBEDDED_AT_ONCE);
    for (const [at, vector] of (await modelsOf(home).embed(some)).entries()) vectors.set(some[at] as string, vector);
  }
  return vectors;
}

/**
 * A comparer that has already embedded `pairs`, so that the rules need not wait for a model while they hold the home's
 * mutex. Any other pair is compared by its words.
 */
export async function comparerFor(home: Home, pairs: Pair[]): Promise<Comparer> {
  const undecided = pairs
    .filter((pair) => !hasNewFigure(...pair) && !repeatsInWords(...pair))
    .map(([text, earlier]) => ({ text, earlier, own: [ownWords(text, earlier), ownWords(earlier, text)] }))
    .filter(({ own }) => own.every(Boolean));
  if (undecided.length === 0) return { repeats: repeatsInWords };
  try {
    const vectors = await embedAll(home, [...new Set([...UNRELATED, ...undecided.flatMap(({ own }) => own)])]);
    const nearness = (one = '', other = '') => cosine(vectors.get(one) ?? [], vectors.get(other) ?? []);
    const far = UNRELATED.flatMap((one, at) => UNRELATED.slice(0, at).map((other) => nearness(one, other)));
    const floor = far.reduce((sum, value) => sum + value) / far.length;
    const compared = Map.groupBy(pairs, ([text]) => text);
    const same = undecided.filter(
      ({ text, own }) => (nearness(...own) - floor) / (1 - floor) >= threshold(compared.get(text)?.length ?? 1),
    );
    return {
      repeats: (text, earlier) =>
        repeatsInWords(text, earlier) || same.some((pair) => pair.text === text && pair.earlier === earlier),
    };
  } catch (error) {
    return { repeats: repeatsInWords, warning: `Only the words were compared: ${oneLine(explain(error), 200)}.` };
  }
}
