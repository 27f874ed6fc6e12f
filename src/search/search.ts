import type { Home } from '../home/home.ts';
import { KB, overLimit } from '../home/quantity.ts';
import { Refusal } from '../home/refusal.ts';
import { byteLength } from '../home/text.ts';
import type { Database } from './database.ts';
import type { Filters } from './filters.ts';
import { type Looked, lookUp, type Overlay } from './fresh-index.ts';
import { finish, type Hit } from './hits.ts';
import { readQuery } from './query.ts';
import { rankLexically } from './ranking.ts';

export const MOST_HITS = 200;
const QUERY_BYTES = 16 * KB;

export interface Search {
  text: string;
  filters: Filters;
  limit: number;
  overlay?: Overlay;
  /** For a wake, which cannot wait for a whole home to be embedded. */
  isHurried?: boolean;
  say?(line: string): void;
}

export function candidatesFor(limit: number): number {
  return 60 + 4 * limit;
}

export function searchLexically(home: Home, database: Database, { text, filters, limit }: Search): Hit[] {
  const query = readQuery(text, () => home.today());
  return finish(database, query, rankLexically(database, query, text, filters, candidatesFor(limit)), filters, limit);
}

export async function search(home: Home, asked: Search): Promise<Looked<Hit[]>> {
  const { text, limit, overlay } = asked;
  if (limit > MOST_HITS) throw new Refusal(`A search gives at most ${MOST_HITS} hits.`, undefined, 'usage');
  if (byteLength(text) > QUERY_BYTES) throw new Refusal(`${overLimit('The query', byteLength(text), QUERY_BYTES)}.`);
  return lookUp(home, (database) => searchLexically(home, database, asked), overlay);
}
