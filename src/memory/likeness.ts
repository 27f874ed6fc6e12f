import { FILLERS } from '../search/english.ts';
import { isUnspaced, termOf, wordsOf } from '../search/words.ts';

/** A text as the set of what it mentions. */
export interface Gist {
  terms: Set<string>;
  /** Numbers, names and negation: a text that differs in one of these says something else, however alike the rest. */
  crucial: Set<string>;
}

export function gistOf(text: string): Gist {
  const words = wordsOf(text);
  const terms = words.flatMap((word, index) =>
    isUnspaced(word) ? word + (words[index + 1] ?? '') : FILLERS.has(word) ? [] : termOf(word),
  );
  const names = (text.match(/(?<=[\p{Ll},] )\p{Lu}\p{Ll}+/gu) ?? []).flatMap(wordsOf).map(termOf);
  const negation = /\b(not?|never|without)\b|n['’]t\b/i.test(text) ? ['not'] : [];
  return {
    terms: new Set([...terms, ...negation]),
    crucial: new Set([...terms.filter((term) => /\d/.test(term)), ...names, ...negation]),
  };
}

/** The share of their terms that two texts have in common, from 0 to 1. */
export function likeness(one: Gist, other: Gist): number {
  const shared = [...one.terms].filter((term) => other.terms.has(term)).length;
  return shared / (one.terms.size + other.terms.size - shared || 1);
}

export const ALIKE = 0.4;

export function isDuplicate(one: Gist, other: Gist): boolean {
  const covers = (mine: Gist, theirs: Gist) => [...mine.crucial].every((term) => theirs.terms.has(term));
  return likeness(one, other) >= 0.75 && covers(one, other) && covers(other, one);
}

function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

const BANDS = 8;

/** MinHash: texts that are duplicates almost surely share one of these keys, so not every pair need be compared. */
export function bucketsOf({ terms }: Gist): number[] {
  const hashes = [...terms].map(hashOf);
  const least = (seed: number) =>
    hashes.reduce((low, hash) => {
      const mixed = Math.imul(hash ^ Math.imul(seed + 1, 0x9e3779b1), 0x85ebca6b);
      return Math.min(low, Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35));
    }, 2 ** 31);
  return Array.from(
    { length: hashes.length > 0 ? BANDS : 0 },
    (_, band) => least(3 * band) ^ (least(3 * band + 1) << 3) ^ (least(3 * band + 2) >> 3),
  );
}
