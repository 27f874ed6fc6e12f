// The last step of a search: turns ranked passages into the hits that the caller sees.
import { type Database, PASSAGES_PER_FILE } from './database.ts';
import type { Filters } from './filters.ts';
import { entryAt, successorOf } from './graph.ts';
import type { Hit } from './interface.ts';
import type { Query } from './query.ts';
import { byScore, fileOf, loadPassages, type ScoredPassage } from './ranking.ts';
import { areaOf, stemOf, tierOf } from './tiers.ts';
import { fold, termsOf } from './words.ts';

const EXCERPT_LENGTH = 1200;
const WEIGHT = { superseded: 0.5, sameNote: 0.6 };

/** Splits text into pieces of at most `length` characters, at spaces where there are any. */
function piecesOf(text: string, length: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const space = text.lastIndexOf(' ', start + length);
    const end = start + length < text.length && space > start + length / 2 ? space : start + length;
    pieces.push(text.slice(start, end).toWellFormed());
    start = end;
  }
  return pieces;
}

/** The stretch of `text`, about `length` characters long, that matches the query best. */
export function excerpt(text: string, query: Query, length: number): string {
  if (text.length <= length) return text;
  const thirds = piecesOf(text, Math.floor(length / 3));
  const wanted = new Set(query.terms.map((term) => term.text));
  const found = thirds.map((piece) => termsOf(piece).filter((term) => wanted.has(term)));
  const merits = thirds.map(
    (piece, at) =>
      new Set(found.slice(Math.max(0, at - 1), at + 2).flat()).size +
      new Set(found[at]).size / 2 +
      (fold(piece).includes(query.literal) ? 100 : 0),
  );
  const best = merits.indexOf(merits.reduce((most, merit) => Math.max(most, merit)));
  const first = Math.max(0, Math.min(best - 1, thirds.length - 3));
  return `${first > 0 ? '…' : ''}${thirds
    .slice(first, first + 3)
    .join('')
    .trim()}${first + 3 < thirds.length ? '…' : ''}`;
}

/**
 * Puts ranked passages in their final order. One note does not crowd out the rest, and a superseded note comes after its
 * successor, which is brought in if the query missed it.
 */
export function toHits(
  database: Database,
  query: Query,
  ranked: ScoredPassage[],
  filters: Filters,
  limit: number,
): Hit[] {
  const hits: (ScoredPassage & { supersededBy?: string })[] = ranked
    .slice(0, 4 * limit + 20)
    .map((hit) => ({ ...hit }));
  const notes = Map.groupBy(
    hits.filter(({ path }) => tierOf(path) === 'cool'),
    ({ id }) => fileOf(id),
  );
  for (const group of notes.values()) for (const [place, hit] of group.entries()) hit.score *= WEIGHT.sameNote ** place;
  for (const group of [...notes.values()]) {
    const note = entryAt(database, group[0]?.path ?? '');
    const successor = note && successorOf(database, note);
    if (!successor) continue;
    if (!notes.has(successor.id)) {
      const opening = loadPassages(database, [successor.id * PASSAGES_PER_FILE], filters).map((each) => ({
        ...each,
        score: 0,
      }));
      notes.set(successor.id, opening);
      hits.push(...opening);
    }
    const [successorHit] = notes.get(successor.id) ?? [];
    if (successorHit) successorHit.score = Math.max(successorHit.score, group[0]?.score ?? 0);
    for (const hit of group) Object.assign(hit, { score: hit.score * WEIGHT.superseded, supersededBy: successor.path });
  }
  const listed = new Set([...notes.values()].flatMap(([first]) => (first ? `- [[${stemOf(first.path)}]]` : [])));
  // Two kinds of passage only repeat another hit: a found note's line in its area's index, and a description that is
  // copied from the note's own text.
  const isRepetition = ({ id, path, text }: ScoredPassage) =>
    tierOf(path) === 'warm'
      ? listed.has(text.slice(0, text.indexOf(']]') + 2))
      : id % PASSAGES_PER_FILE === 0 &&
        notes.get(fileOf(id))?.some((other) => other.id !== id && other.text.includes(text));
  return hits
    .filter((hit) => !isRepetition(hit))
    .sort(byScore)
    .slice(0, limit)
    .map(({ path, line, text, score, date, supersededBy = null }) => ({
      path,
      line,
      text: excerpt(text, query, EXCERPT_LENGTH),
      score: Number(score.toPrecision(4)),
      tier: tierOf(path),
      area: areaOf(path) ?? null,
      date,
      supersededBy,
    }));
}
