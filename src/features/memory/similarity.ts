// Measures how alike two texts are by their words, to find duplicate and related notes.
import { FILLERS } from '../search/english.ts';
import { isUnspaced, termOf, wordsOf } from '../search/words.ts';

/** A text reduced to the set of its stemmed words, without stop words. The functions here compare two of these. */
export interface Gist {
  terms: Set<string>;
  /** Numbers, names and negation, in order. A text that differs in those says something else, however alike the rest. */
  crucial: Set<string>;
}

const NEGATION =
  /\b(not?|never|without|nicht|kein\w*|nie|ne|pas|jamais|non|nunca|niet|geen|inte|ikke)\b|n['’]t\b|(^|\s)(não|не|нет|нельзя|لا|לא|안)\s|[不没沒않]|ない|ません/i;

export function gistOf(text: string): Gist {
  const words = wordsOf(text);
  const terms = words.flatMap((word, index) =>
    isUnspaced(word) ? word + (words[index + 1] ?? '') : FILLERS.has(word) ? [] : termOf(word),
  );
  const capitalised = new Set((text.match(/\p{Lu}\p{Ll}+/gu) ?? []).flatMap(wordsOf).map(termOf));
  const negation = NEGATION.test(text) ? ['not'] : [];
  const crucial = terms.filter((term) => /\d/.test(term) || capitalised.has(term));
  return { terms: new Set([...terms, ...negation]), crucial: new Set([...crucial, ...negation]) };
}

/** The share of their terms that two texts have in common, from 0 to 1. */
export function similarity(one: Gist, other: Gist): number {
  const shared = [...one.terms].filter((term) => other.terms.has(term)).length;
  return shared / (one.terms.size + other.terms.size - shared || 1);
}

export const ALIKE = 0.4;

export function isDuplicate(one: Gist, other: Gist): boolean {
  const crucial = new Set([...one.crucial, ...other.crucial]);
  const inOrder = ({ terms }: Gist) => [...terms].filter((term) => crucial.has(term)).join(' ');
  return similarity(one, other) >= 0.75 && inOrder(one) === inOrder(other);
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
