// The `memory tiers` and `memory graph` operations. Unlike `memory sizes`, they commit nothing and follow only the
// links that they show.

import { formatCount, plural } from '../../base/text/quantity.ts';
import { columns, oneLine } from '../../base/text/text.ts';
import { operation } from '../../kernel/api/operation.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Database } from '../search/database.ts';
import { type IndexedFile, linksFrom, linksTo, resolve } from '../search/graph.ts';
import { stemOf, TIERS, type Tier } from '../search/tiers.ts';
import { LIMITS } from './hot.ts';
import { findNote, someWarnings, View } from './view.ts';

const MOST_DRAWN = 120;
/** How many links the graph follows from the note at its centre. */
const STEPS = 2;

export function tierSizes(database: Database): { tier: Tier; files: number; bytes: number }[] {
  const totals = database.all<{ tier: Tier; files: number; bytes: number }>(
    'SELECT tier, count(*) AS files, sum(bytes) AS bytes FROM files GROUP BY tier',
  );
  return TIERS.map((tier) => ({ tier, files: 0, bytes: 0, ...totals.find((total) => total.tier === tier) }));
}

function measureTiers(home: Home, database: Database) {
  const index = database.one<IndexedFile>(
    "SELECT path, bytes FROM files WHERE tier = 'warm' ORDER BY bytes DESC LIMIT 1",
  );
  const budget = (path: string, tier: Tier, limit: number) => ({ path, tier, bytes: home.size(path), limit });
  return {
    tiers: tierSizes(database),
    budgets: [
      ...Object.entries(LIMITS).map(([path, setting]) => budget(path, 'hot', home.settings[setting])),
      ...(index ? [budget(index.path, 'warm', home.settings['limits.index'])] : []),
    ],
  };
}

export type Tiers = ReturnType<typeof measureTiers>;

const tiers = operation({
  name: 'memory tiers',
  summary: "Show each tier's size, and the hot files and the largest index against their budgets.",
  page: { reads: [] },
  parameters: {},
  async owner({ home }) {
    const { found, warnings } = await new View(home).look((database) => measureTiers(home, database));
    const tables = [
      found.tiers.map(({ tier, files, bytes }) => [tier, plural(files, 'file'), plural(bytes, 'byte')]),
      found.budgets.map(({ path, bytes, limit }) => [path, `${formatCount(bytes)} of ${plural(limit, 'byte')}`]),
    ];
    return { data: found, text: tables.map(columns).join('\n\n'), warnings: someWarnings(warnings) };
  },
});

const isNote = (entry: IndexedFile | undefined): entry is IndexedFile => entry?.tier === 'cool';

function notesAround(database: Database, centre: IndexedFile): IndexedFile[] {
  const found = new Map([[centre.id, centre]]);
  for (let step = 0; step < STEPS; step++) {
    for (const note of [...found.values()]) {
      if (found.size >= MOST_DRAWN) break;
      for (const { entry } of [...linksFrom(database, note), ...linksTo(database, note)])
        if (isNote(entry) && found.size < MOST_DRAWN) found.set(entry.id, entry);
    }
  }
  return [...found.values()];
}

/** The notes to draw when no centre is given: those with the most links to them, and then the most recently indexed. */
function mostLinked(database: Database): IndexedFile[] {
  const linked = database.all<{ target: string }>(
    `SELECT key AS target FROM links JOIN files ON id = file WHERE tier = 'cool'
     GROUP BY key ORDER BY count(*) DESC LIMIT ${MOST_DRAWN}`,
  );
  const newest = database.all<IndexedFile>(
    `SELECT * FROM files WHERE tier = 'cool' ORDER BY id DESC LIMIT ${MOST_DRAWN}`,
  );
  const all = [...linked.map(({ target }) => resolve(database, target, '')), ...newest].filter(isNote);
  return [...new Map(all.map((note) => [note.id, note])).values()].slice(0, MOST_DRAWN);
}

function graphOf(database: Database, centre: IndexedFile | undefined) {
  const notes = centre ? notesAround(database, centre) : mostLinked(database);
  const drawn = new Set(notes.map(({ id }) => id));
  const links = notes.flatMap((note) =>
    linksFrom(database, note).flatMap(({ entry }) =>
      entry && entry.id !== note.id && drawn.has(entry.id) ? { from: note.path, to: entry.path } : [],
    ),
  );
  return {
    notes: notes.map(({ path, area, description }) => ({ name: stemOf(path), path, area, description })),
    links,
    total: database.one<{ total: number }>("SELECT count(*) AS total FROM files WHERE tier = 'cool'")?.total ?? 0,
  };
}

export type Graph = ReturnType<typeof graphOf>;

const graph = operation({
  name: 'memory graph',
  summary: `List the links among up to ${MOST_DRAWN} notes: the best linked, or those within ${STEPS} links of one.`,
  page: { reads: ['note'] },
  parameters: { note: { help: "A note's name or path.", position: 'word', optional: true } },
  async owner({ home }, { note }) {
    const { found } = await new View(home).look((database) =>
      graphOf(database, note === undefined ? undefined : findNote(home, database, note)),
    );
    const rows = found.links.map(({ from, to }) => [oneLine(stemOf(from)), '->', oneLine(stemOf(to))]);
    return { data: found, text: columns(rows) || 'There is no link.' };
  },
});

export const overviewOperations = [tiers, graph];
