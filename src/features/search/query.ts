import { FILLERS, FIRST_PERSON } from './english.ts';
import { type Period, periodIn } from './periods.ts';
import { fold, isUnspaced, joinedForms, termOf, wordsOf } from './words.ts';

export interface Term {
  /** One indexed word, or two with a space between, which must stand side by side. */
  text: string;
  weight: number;
  /** A passage that has it is a hit. The others only raise or lower one. */
  finds: boolean;
}

export interface Query {
  literal: string;
  terms: Term[];
  period: Period | undefined;
  isPersonal: boolean;
}

const MOST_WORDS = 300;
const PAIR = 0.3;

/** `IT` and `Will` are names where `it` and `will` are not, but `AND` is someone's habit from other search boxes. */
function namesAmongFillers(text: string): Set<string> {
  const capitalised = text.match(/\b[A-Z]{2,}\b|(?<=[a-z,] )[A-Z][a-z]+/g) ?? [];
  return new Set(/[a-z]/.test(text) ? capitalised.map(fold).filter((word) => !/^(and|or|not|only)$/.test(word)) : []);
}

/** A query is only ever text. Nothing in it is an operator. */
export function readQuery(text: string, today: () => string): Query {
  const literal = fold(text).replace(/\s+/g, ' ').trim();
  const words = wordsOf(text).slice(0, MOST_WORDS);
  const names = namesAmongFillers(text);
  const hasSubject = words.some((word) => !FILLERS.has(word) || names.has(word));
  const counts = (word: string | undefined): word is string =>
    word !== undefined && (!hasSubject || !FILLERS.has(word) || names.has(word));

  const terms = new Map<string, Term>();
  const add = (term: Term) => terms.set(term.text, terms.get(term.text)?.finds ? (terms.get(term.text) as Term) : term);
  for (const [index, word] of words.entries()) {
    if (!counts(word)) continue;
    const [before, after] = [words[index - 1], words[index + 1]];
    const isInRun = isUnspaced(word) && [before, after].some((other) => other && isUnspaced(other));
    add({ text: termOf(word), weight: isInRun ? PAIR : 1, finds: !isInRun });
    if (!counts(after)) continue;
    // The halves of `db-01`, or of a Chinese word, mean little apart.
    const isOneWord =
      (isUnspaced(word) && isUnspaced(after)) || [...'-_./:'].some((sign) => literal.includes(word + sign + after));
    add({ text: `${termOf(word)} ${termOf(after)}`, weight: isOneWord ? 1 : PAIR, finds: isOneWord });
  }
  for (const joined of joinedForms(literal)) add({ text: joined, weight: 1, finds: true });
  return {
    literal,
    terms: [...terms.values()],
    period: periodIn(literal, today),
    isPersonal: words.some((word) => FIRST_PERSON.has(word)),
  };
}
