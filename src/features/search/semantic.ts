import { plural, SECOND } from '../../base/text/quantity.ts';
import { explain } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Database } from './database.ts';
import { type Looked, lookUp } from './fresh-index.ts';
import { excerpt, finish } from './hits.ts';
import { termsOfPassage } from './indexing.ts';
import type { Hit } from './interface.ts';
import { modelsOf } from './models.ts';
import { type Query, readQuery } from './query.ts';
import { byScore, fileOf, loadPassages, rankLexically, type Scored, standing } from './ranking.ts';
import type { Search } from './search.ts';
import { EMBEDDED, embedBacklog, nearest } from './vectors.ts';

/** Cosines mean little by themselves, so they are scaled between the best and the one this far down. */
const FIELD = 150;
const UNRELATED = 0.15;
const RERANKED = 40;
/** Against the best lexical score, which counts 1. */
const WEIGHT = { meaning: 0.3, logit: 0.08 };
const AROUND = { before: 0.6, after: 0.4, file: 0.3 };
/** A short passage often leans on the one before it, so the reranker reads the end of that too. */
const CONTEXT = { under: 500, length: 200 };
const HURRIED = 15 * SECOND;

/** The less of the query that the best lexical hit has, the more it is left to meaning. */
function weightOfMeaning({ terms }: Query, best: Scored | undefined): number {
  const words = terms.filter(({ text }) => !text.includes(' '));
  const present = new Set(best ? termsOfPassage(best) : []);
  const coverage = words.filter(({ text }) => present.has(text)).length / (words.length || 1);
  return WEIGHT.meaning / Math.max(0.2, coverage);
}

function fuse(database: Database, query: Query, vector: number[], asked: Search): Scored[] {
  const lexical = rankLexically(database, query, asked);
  const top = lexical[0]?.score || 1;
  const fused = new Map(lexical.map((hit) => [hit.id, { ...hit, score: hit.score / top }]));
  const near = nearest(database, vector, asked.filters, FIELD);
  const floor = Math.max(UNRELATED, near[FIELD - 1]?.cosine ?? 0);
  const range = (near[0]?.cosine ?? 0) - floor;
  const shares = new Map(
    near.filter(({ cosine }) => cosine > floor).map(({ id, cosine }) => [id, (cosine - floor) / range]),
  );
  const inFile = new Map([...shares].toReversed().map(([id, share]) => [fileOf(id), share]));
  // As with words, an answer gains from the question before it and from the subject of its file.
  const meaningOf = (id: number) =>
    Math.max(shares.get(id) ?? 0, AROUND.before * (shares.get(id - 1) ?? 0), AROUND.after * (shares.get(id + 1) ?? 0)) +
    AROUND.file * (inFile.get(fileOf(id)) ?? 0);
  const related = loadPassages(database, new Set([...shares.keys(), ...fused.keys()]), asked.filters)
    .map((passage) => ({ ...passage, score: meaningOf(passage.id) * standing(query, passage) }))
    .filter(({ score }) => score > 0);
  const scale = weightOfMeaning(query, lexical[0]) / related.reduce((most, { score }) => Math.max(most, score), 0);
  for (const hit of related) fused.set(hit.id, { ...hit, score: (fused.get(hit.id)?.score ?? 0) + scale * hit.score });
  return [...fused.values()].sort(byScore);
}

function textsToRerank(database: Database, query: Query, ranked: Scored[]): string[] {
  const best = ranked.slice(0, RERANKED);
  const earlier = loadPassages(
    database,
    best.map(({ id }) => id - 1),
    { tiers: [], areas: [] },
  );
  return best.map(({ id, text }) => {
    const before = text.length < CONTEXT.under ? earlier.find((each) => each.id === id - 1)?.text : undefined;
    return `${before?.slice(-CONTEXT.length).toWellFormed() ?? ''} ${excerpt(text, query, EMBEDDED)}`.trim();
  });
}

/** Lexical and embedding scores added together, and the best of those reranked. It throws if it cannot embed. */
export async function searchSemantically(home: Home, asked: Search): Promise<Looked<Hit[]>> {
  const { text, filters, limit, overlay, showProgress } = asked;
  const models = modelsOf(home);
  const query = readQuery(text, () => home.today());
  const question = text.slice(0, EMBEDDED).toWellFormed();
  const [vector = []] = await models.embed([question]);
  await lookUp(home, () => {});
  const deadline = showProgress ? Number.POSITIVE_INFINITY : performance.now() + HURRIED;
  const left = await embedBacklog(home, models, vector.length, deadline, showProgress);
  const notes =
    left > 0 ? [`${plural(left, 'passage')} can so far be found only by their words. Later searches catch up.`] : [];

  const { found } = await lookUp(
    home,
    (database) => {
      const ranked = fuse(database, query, vector, asked);
      return { ranked, texts: models.rerank ? textsToRerank(database, query, ranked) : [] };
    },
    overlay,
  );
  const logits = await models
    .rerank?.(question, found.texts)
    .catch((error) => void notes.push(`Not reranked: ${explain(error)}.`));
  // Counted from the worst, so that reranking only reorders these and never drops one below the rest.
  const worst = Math.min(...(logits ?? []));
  // The reranker knows nothing of tiers, dates or speakers, and must not undo what they say.
  const standings = found.ranked.slice(0, RERANKED).map((hit) => standing(query, hit));
  const highest = Math.max(...standings);
  for (const [index, hit] of found.ranked.slice(0, logits?.length ?? 0).entries()) {
    hit.score += (WEIGHT.logit * ((logits?.[index] ?? 0) - worst) * (standings[index] ?? 0)) / highest;
  }
  const ranked = found.ranked.sort(byScore);
  const hits = await lookUp(home, (database) => finish(database, query, ranked, filters, limit), overlay);
  return { found: hits.found, warnings: [...notes, ...hits.warnings] };
}
