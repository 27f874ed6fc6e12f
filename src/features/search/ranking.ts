// Scores passages by the query's words: BM25, adjusted for neighbouring passages, dates, tiers and speakers.
import { type CountedTerm, countTerms, findCandidates, findLiterally } from './candidates.ts';
import { type Database, PASSAGES_PER_FILE } from './database.ts';
import { FIRST_PERSON } from './english.ts';
import { type Filters, filterClause } from './filters.ts';
import { type StoredPassage, termsOfPassage } from './indexing.ts';
import { isHeading } from './passages.ts';
import { isBrief, nearness } from './periods.ts';
import type { Query, Search } from './query.ts';
import { tierOf, weightOf } from './tiers.ts';
import { fold, termsOf } from './words.ts';

/** A stored passage with the path of its file. */
export interface PassageInFile extends StoredPassage {
  path: string;
}

/** A passage with its score for one query. hits.ts turns the best of these into `Hit`s. */
export interface ScoredPassage extends PassageInFile {
  score: number;
}

/** `K1` and `B` are BM25's usual constants. */
const K1 = 1.2;
const B = 0.75;

/**
 * The share of a word's score that goes to the passage this many places later, because an answer rarely repeats the
 * words of its question.
 */
const SPREAD = { '-2': 0.2, '-1': 0.3, 0: 1, 1: 0.4, 2: 0.25, afterQuestion: 0.7 };
/** How much a word counts for every passage of its file. */
const FILE_SHARE = 0.3;
const BOOST = { date: 1, dateAlone: 0.2, speaker: 0.6, firstPerson: 0.5, literal: 1 };
const HEADING_WEIGHT = 0.7;
/** A label that opens a passage, such as `Ana:` or `- **Decision:**`. */
const LABEL = /^[-*\s]{0,4}([^\s:*]{1,30}(?: [^\s:*]{1,30})?)\**:\**\s/;

export const fileOf = (id: number) => Math.floor(id / PASSAGES_PER_FILE);

export function loadPassages(database: Database, ids: Iterable<number>, filters: Filters): PassageInFile[] {
  const { sql, values } = filterClause('passages.id', filters);
  return database.all<PassageInFile>(
    `SELECT passages.id, line, date, context, text, terms, files.path FROM json_each(?) AS wanted
     CROSS JOIN passages ON passages.id = wanted.value CROSS JOIN files ON files.id = passages.id / ${PASSAGES_PER_FILE}
     WHERE ${sql}`,
    JSON.stringify([...ids]),
    ...values,
  );
}

/** A multiplier for a passage's score, from all but its matching words: its tier, its date, and who is speaking. */
export function priorWeight(query: Query, passage: PassageInFile, terms = termsOfPassage(passage)): number {
  const label = termsOf(LABEL.exec(passage.text)?.[1] ?? '');
  const isNamed = label.length > 0 && label.every((word) => query.terms.some(({ text }) => text === word));
  // A question about "my" things is answered by a passage in the first person, more than by advice on the subject.
  const personal = query.isPersonal ? terms.filter((term) => FIRST_PERSON.has(term)).length / (terms.length || 1) : 0;
  return (
    weightOf(passage.path) *
    (isHeading(passage.text) ? HEADING_WEIGHT : 1) *
    // BM25 favours short passages, but in a journal or a transcript a very short one is seldom the answer.
    (tierOf(passage.path) === 'cold' ? Math.min(1, terms.length / 40) ** 0.25 : 1) *
    (1 + BOOST.date * (query.period ? nearness(query.period, passage.date) : 0)) *
    (1 + BOOST.speaker * Number(isNamed)) *
    (1 + BOOST.firstPerson * Math.min(1, 50 * personal))
  );
}

/** Each query term's BM25 score in a passage of these words. */
function scorer(database: Database, terms: CountedTerm[]): (words: string[]) => number[] {
  const total = database.fact<number>('passages') || 1;
  const usualLength = (database.fact<number>('words') || 1) / total;
  const places = new Map(terms.map(({ text }, index) => [text, index]));
  const worth = terms.map(
    ({ weight, frequency }) => weight * Math.log(1 + (Math.max(0, total - frequency) + 0.5) / (frequency + 0.5)),
  );
  return (words) => {
    const counts = terms.map(() => 0);
    for (let at = 0; at < words.length; at++) {
      const single = places.get(words[at] as string);
      if (single === undefined) continue;
      (counts[single] as number)++;
      const pair = places.get(`${words[at]} ${words[at + 1]}`);
      if (pair !== undefined) (counts[pair] as number)++;
    }
    const damping = K1 * (1 - B + (B * words.length) / usualLength);
    return counts.map((count, index) => ((worth[index] as number) * count * (K1 + 1)) / (count + damping));
  };
}

function score(database: Database, query: Query, terms: CountedTerm[], passages: PassageInFile[]): ScoredPassage[] {
  const scoreOf = scorer(database, terms);
  const own = new Map(
    passages.map((passage) => {
      const words = termsOfPassage(passage);
      const leadsOn = isHeading(passage.text) || /[?？]/.test(passage.text.slice(-150));
      return [passage.id, { passage, words, leadsOn, scores: scoreOf(words) }];
    }),
  );
  const inFile = new Map<number, number[]>();
  for (const [id, { scores }] of own) {
    const best = inFile.get(fileOf(id));
    inFile.set(fileOf(id), best ? best.map((value, index) => Math.max(value, scores[index] as number)) : scores);
  }

  const { period, literal } = query;
  const isTimely = ({ date }: PassageInFile) => (period && isBrief(period) ? nearness(period, date) : 0);
  const hits = [...own.values()]
    .filter(
      ({ passage, scores }) => terms.some(({ finds }, index) => finds && scores[index]) || isTimely(passage) === 1,
    )
    .map(({ passage, words }) => {
      // Each query word counts once, at its best score among the nearby passages. Matching all of the query then beats
      // repeating one word of it.
      const best = terms.map(() => 0);
      for (const step of [-2, -1, 0, 1, 2] as const) {
        const source = own.get(passage.id - step);
        const share = step === 1 && source?.leadsOn ? SPREAD.afterQuestion : SPREAD[step];
        source?.scores.forEach((value, index) => {
          best[index] = Math.max(best[index] as number, share * value);
        });
      }
      const around = inFile.get(fileOf(passage.id)) as number[];
      return {
        passage,
        words,
        sum: best.reduce((sum, value, index) => sum + value + FILE_SHARE * (around[index] as number), 0),
      };
    });
  const top = hits.reduce((most, { sum }) => Math.max(most, sum), 0) || 1;
  return hits.map(({ passage, words, sum }) => {
    const isVerbatim = /\W/.test(literal) && fold(passage.text).replace(/\s+/g, ' ').includes(literal);
    const relevance = (sum + top * BOOST.dateAlone * isTimely(passage)) * (isVerbatim ? 1 + BOOST.literal : 1);
    return { ...passage, score: relevance * priorWeight(query, passage, words) };
  });
}

export function byScore(one: ScoredPassage, other: ScoredPassage): number {
  // Not localeCompare, whose first call loads the collation tables.
  const mine = one.date ?? '';
  const theirs = other.date ?? '';
  return other.score - one.score || Number(theirs > mine) - Number(theirs < mine) || one.id - other.id;
}

/** SQLite picks candidates by BM25. Those and their neighbours are then scored in their context. */
export function rankLexically(database: Database, query: Query, { text, filters, limit }: Search): ScoredPassage[] {
  const count = 30 + 3 * limit;
  const rank = (terms: CountedTerm[]) => {
    const ids = findCandidates(database, query, terms, filters, count);
    const near = new Set(ids.flatMap((id) => [id - 2, id - 1, id, id + 1, id + 2]));
    return score(database, query, terms, loadPassages(database, near, filters));
  };
  let hits = rank(countTerms(database, query));
  // A word may be inside another, and one character of a Chinese or Japanese query may be a word by itself.
  if (hits.length === 0) hits = rank(countTerms(database, query, true).map((term) => ({ ...term, finds: true })));
  if (hits.length === 0 && query.literal) {
    const literal = loadPassages(database, findLiterally(database, text, filters, count), filters);
    hits = literal.map((passage) => ({ ...passage, score: priorWeight(query, passage) }));
  }
  return hits.sort(byScore);
}
