// Decides by words alone whether a text says anything that an earlier one did not. docs/bets.md says how well that
// works.

import { countWords } from '../../kernel/records/letters.ts';
import { gistOf, similarity } from '../memory/similarity.ts';
import { fold, termsOf } from '../search/words.ts';

/** Words that any rationale may have, and that give no reason. */
const PADDING = `yes yeah yep ok okay fine good great still ship shipping now today currently really truly definitely clearly
  honestly simply basically overall remain remains continue continues keep think believe feel seem look say said same
  usual already always ever even much well bet worth thing nothing something everything anything every one since given
  therefore though although however yet get make way go reason answer na none applicable`;
let padding: Set<string> | undefined;

/** The padding is stemmed at first use, or every command would pay for starting the stemmer. */
function isPadding(term: string): boolean {
  padding ??= new Set(termsOf(PADDING));
  return padding.has(term);
}

const COUNTERS =
  /\b(wake|session|day|review|week|round|check|draw|attempt|take|try)s?\s+(number\s+|#)?\d[\w-]*|\b\d+(st|nd|rd|th)\b/gi;
/** Dates, times of day and bare labels, which differ from wake to wake and are no evidence. */
const STAMPS =
  /(\b(as of|on|at) )?\b(\d{4}-\d\d-\d\d(T\S+)?|\d\d?:\d\d(:\d\d)?|\d{8}-\d{4}-\w{4})|[([]\d+[)\]]|#\d+\W*$/gi;
const NUMBER_WORDS: Record<string, number> = Object.fromEntries([
  ...'two three four five six seven eight nine ten eleven twelve'.split(' ').map((word, at) => [word, at + 2]),
  ...'twenty thirty forty fifty sixty seventy eighty ninety hundred'.split(' ').map((word, at) => [word, 10 * at + 20]),
]);
const NUMBER_WORD = new RegExp(`\\b(${Object.keys(NUMBER_WORDS).join('|')})\\b`, 'gi');

interface Reading {
  terms: Set<string>;
  figures: Set<string>;
}

function read(text: string): Reading {
  const plain = text
    .replace(NUMBER_WORD, (word) => String(NUMBER_WORDS[word.toLowerCase()]))
    .replace(STAMPS, ' ')
    .replace(COUNTERS, ' ')
    .replace(/(?<=\d),(?=\d{3})/g, '');
  const terms = [...gistOf(plain).terms].filter((term) => !isPadding(term) && term !== 'not');
  return { terms: new Set(terms), figures: new Set(plain.match(/(?<![\p{L}\d.-])\d+(\.\d+)?/gu)) };
}

export function isEmpty(text: string): boolean {
  return read(text).terms.size === 0;
}

export function isSentence(text: string): boolean {
  return countWords(text) >= 3 && !isEmpty(text);
}

/** From 0 to 1: the share of both texts' words that they have in common, or of the later one's if that is shorter. */
export function overlapOf(text: string, earlier: string): number {
  const one = read(text).terms;
  const other = read(earlier).terms;
  const shared = [...one].filter((term) => other.has(term)).length;
  return (2 * shared) / (one.size + Math.min(other.size, 2 * one.size) || 1);
}

/** The meaningful words of a text that the other does not have. */
export function ownWords(text: string, other: string): string {
  const shared = gistOf(other).terms;
  return text
    .split(/\s+/)
    .filter((word) => [...gistOf(word).terms].some((term) => !shared.has(term)))
    .join(' ');
}

/** A figure that the earlier text did not have is evidence, however alike the rest. */
export function hasNewFigure(text: string, earlier: string): boolean {
  const known = read(earlier).figures;
  return [...read(text).figures].some((figure) => !known.has(figure));
}

const SAME_WORDS = 0.65;

export function repeatsInWords(text: string, earlier: string): boolean {
  return fold(text) === fold(earlier) || (!hasNewFigure(text, earlier) && overlapOf(text, earlier) >= SAME_WORDS);
}

/** Below this overlap, texts that share most of their words make different points about as often as the same one. */
const SURELY_SAME_WORDS = 0.9;

/**
 * The verdict that words alone can give for sure. Sharing no words proves nothing, since a rewording may share none.
 */
export function verdictOfWords(text: string, earlier: string): 'repeat' | 'new' | 'undecided' {
  if (fold(text) === fold(earlier)) return 'repeat';
  if (hasNewFigure(text, earlier) || isEmpty(text) || isEmpty(earlier)) return 'new';
  return overlapOf(text, earlier) >= SURELY_SAME_WORDS ? 'repeat' : 'undecided';
}

/** Whether two titles name the same thing. Titles are short, so every word but an article counts. */
export function isSameTitle(one: string, other: string): boolean {
  const first = termsOf(one).join(' ');
  const second = termsOf(other).join(' ');
  const words = (text: string) => ({
    terms: new Set(termsOf(text).filter((term) => !/^(a|an|the)$/.test(term))),
    crucial: new Set<string>(),
  });
  return first === second || similarity(words(one), words(other)) >= 0.8;
}

/** Whether a text quotes a title. A one-word title never counts, since it may be an ordinary word too. */
export function mentions(text: string, title: string): boolean {
  const words = termsOf(title);
  return words.length > 1 && ` ${termsOf(text).join(' ')} `.includes(` ${words.join(' ')} `);
}

/** Matches a mention of the agent's own owner, and not "the owner of a shop". */
const OUR_OWNER = /(?:^|\b(?:my|our|the|from|by) )(?:owner|boss)\b(?! (?:of|at)\b)/.source;
const LIKING =
  'lov|lik|prais|approv|happy|pleased|delighted|impress|enjoy|excited|compliment|thrill|keen|fan\\b|great|brilliant';
const OWNER_PRAISES = new RegExp(
  `${OUR_OWNER}.{0,60}\\b(${LIKING})|\\b(prais|compliment|approv|kudos).{0,30}${OUR_OWNER}`,
  'i',
);

/** The text without the clauses that pass on the owner's praise, whether that is on record or not. */
export function withoutPraise(text: string, praise: string[]): string {
  const quoted = praise.slice(-20).map((words) => read(words).terms);
  const isPraise = (clause: string) => {
    const { terms } = read(clause);
    const isQuoted = (said: Set<string>) =>
      terms.size > 0 && [...terms].filter((term) => said.has(term)).length >= 0.6 * terms.size;
    return OWNER_PRAISES.test(clause) || quoted.some(isQuoted);
  };
  const clauses = text.split(/[.;!?,:]\s+|\s(?:and|but|plus)\s/);
  return clauses.some(isPraise) ? clauses.filter((clause) => !isPraise(clause)).join(', ') : text;
}
