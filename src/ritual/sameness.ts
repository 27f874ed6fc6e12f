// Whether a text says anything that an earlier one did not. docs/bets.md has how well that works.
import type { Home } from '../home/home.ts';
import { explain } from '../home/refusal.ts';
import { oneLine } from '../home/text.ts';
import { gistOf, likeness } from '../memory/likeness.ts';
import { modelsOf } from '../search/models.ts';
import { fold, termsOf } from '../search/words.ts';

/** What any rationale may say, and that is no reason. */
const PADDING = new Set(
  termsOf(`yes yeah yep ok okay fine good great still ship shipping now today currently really truly definitely clearly
    honestly simply basically overall remain remains continue continues keep think believe feel seem look say said same
    usual already always ever even much well bet worth thing nothing something everything anything every one since given
    therefore though although however yet get make way go reason answer na none applicable`),
);

const COUNTERS =
  /\b(wake|session|day|review|week|round|check|draw|attempt)s?\s+(number\s+|#)?\d[\w-]*|\b\d+(st|nd|rd|th)\b/gi;
const NUMBER_WORDS = 'zero one two three four five six seven eight nine ten eleven twelve'.split(' ');
const NUMBER_WORD = new RegExp(`\\b(${NUMBER_WORDS.slice(2).join('|')})\\b`, 'gi');

interface Reading {
  terms: Set<string>;
  figures: Set<string>;
}

function read(text: string): Reading {
  const plain = text
    .replace(NUMBER_WORD, (word) => String(NUMBER_WORDS.indexOf(word.toLowerCase())))
    .replace(COUNTERS, ' ')
    .replace(/(?<=\d),(?=\d{3})/g, '');
  const terms = [...gistOf(plain).terms].filter((term) => !PADDING.has(term) && term !== 'not');
  return { terms: new Set(terms), figures: new Set(plain.match(/(?<![\p{L}\d.-])\d+(\.\d+)?/gu)) };
}

export function isEmpty(text: string): boolean {
  return read(text).terms.size === 0;
}

/** From 0 to 1: the share of both texts' words that they have in common, or of the later one's if that is shorter. */
export function overlapOf(text: string, earlier: string): number {
  const [one, other] = [read(text).terms, read(earlier).terms];
  const shared = [...one].filter((term) => other.has(term)).length;
  return (2 * shared) / (one.size + Math.min(other.size, 2 * one.size) || 1);
}

/** A figure that the earlier text did not have is evidence, however alike the rest. */
export function hasNewFigure(text: string, earlier: string): boolean {
  const known = read(earlier).figures;
  return [...read(text).figures].some((figure) => !known.has(figure));
}

export const THRESHOLDS = { words: 0.5, meaning: 0.7 };

export function repeatsInWords(text: string, earlier: string): boolean {
  return fold(text) === fold(earlier) || (!hasNewFigure(text, earlier) && overlapOf(text, earlier) >= THRESHOLDS.words);
}

export function cosine(one: number[], other: number[]): number {
  const dot = (left: number[], right: number[]) => left.reduce((sum, value, at) => sum + value * (right[at] ?? 0), 0);
  return dot(one, other) / (Math.sqrt(dot(one, one) * dot(other, other)) || 1);
}

export interface Comparer {
  repeats(text: string, earlier: string): boolean;
  /** Why meaning was not compared, although it is on. */
  warning?: string;
}

const EMBEDDED_AT_ONCE = 64;

/** Embeds first, so that the rules need not wait for a model while they hold the mutex. Other texts go by their words. */
export async function comparerFor(home: Home, texts: string[]): Promise<Comparer> {
  const all = [...new Set(texts)].filter(Boolean);
  if (home.settings['search.semantic'] === 'off' || all.length < 2) return { repeats: repeatsInWords };
  const vectors = new Map<string, number[] | undefined>();
  try {
    for (let from = 0; from < all.length; from += EMBEDDED_AT_ONCE) {
      const some = all.slice(from, from + EMBEDDED_AT_ONCE);
      for (const [at, vector] of (await modelsOf(home).embed(some)).entries()) vectors.set(some[at] as string, vector);
    }
  } catch (error) {
    return { repeats: repeatsInWords, warning: `Only the words were compared: ${oneLine(explain(error), 200)}.` };
  }
  return {
    repeats(text, earlier) {
      const [one, other] = [vectors.get(text), vectors.get(earlier)];
      const isNear = Boolean(one && other && cosine(one, other) >= THRESHOLDS.meaning);
      return repeatsInWords(text, earlier) || (isNear && !hasNewFigure(text, earlier));
    },
  };
}

/** Titles are short, so one word may be the whole difference. */
export function isSameTitle(one: string, other: string): boolean {
  const [first, second] = [one, other].map((text) => termsOf(text).join(' '));
  const words = (text: string) => ({
    terms: new Set(termsOf(text).filter((term) => !/^(a|an|the)$/.test(term))),
    crucial: new Set<string>(),
  });
  return first === second || likeness(words(one), words(other)) >= 0.8;
}

/** A title of one word may be an ordinary word too. */
export function mentions(text: string, title: string): boolean {
  const words = termsOf(title);
  return words.length > 1 && ` ${termsOf(text).join(' ')} `.includes(` ${words.join(' ')} `);
}

const OWNER_PRAISES =
  /\b(owner|boss)\b.{0,60}\b(lov|lik|prais|approv|happy|pleased|delighted|impress|enjoy|excited|compliment|thrill|keen|fan\b|great|brilliant)|\b(prais|compliment|approv|kudos).{0,30}\b(owner|boss)\b/i;

/** The text without the clauses that pass on the owner's praise, whether that is on record or not. */
export function withoutPraise(text: string, praise: string[]): string {
  const isPraise = (clause: string) => {
    const { terms } = read(clause);
    const isQuoted = (words: string) =>
      terms.size > 0 && [...terms].filter((term) => read(words).terms.has(term)).length >= 0.6 * terms.size;
    return OWNER_PRAISES.test(clause) || praise.slice(-20).some(isQuoted);
  };
  const clauses = text.split(/[.;!?,:]\s+|\s(?:and|but|plus)\s/);
  return clauses.some(isPraise) ? clauses.filter((clause) => !isPraise(clause)).join(', ') : text;
}
