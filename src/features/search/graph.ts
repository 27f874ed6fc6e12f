// Queries on the indexed files and on the `[[links]]` between them.
import type { Database } from './database.ts';
import { keyOf } from './links.ts';
import { areaOf, type Tier } from './tiers.ts';

/**
 * One file's row in the index. `description` and `successor` are set only for a note; `successor` is the link target in
 * its `superseded_by` field.
 */
export interface IndexedFile {
  id: number;
  path: string;
  tier: Tier;
  area: string | null;
  bytes: number;
  description: string | null;
  successor: string | null;
}

const COLUMNS = 'files.id, path, tier, area, bytes, description, successor';

export function entryAt(database: Database, path: string): IndexedFile | undefined {
  return database.one<IndexedFile>(`SELECT ${COLUMNS} FROM files WHERE path = ?`, path);
}

/** Every note, sorted by path. */
export function allNotes(database: Database): IndexedFile[] {
  return database.all<IndexedFile>(`SELECT ${COLUMNS} FROM files WHERE tier = 'cool' ORDER BY path`);
}

/** Every file that goes by this name, the likeliest first for a link in the file `from`. */
export function named(database: Database, target: string, from = ''): IndexedFile[] {
  const key = keyOf(target);
  const ending = `/${target.replace(/\.md$/i, '')}.md`.toLowerCase();
  const merits = ({ path, tier, area }: IndexedFile) => [
    target.includes('/') && `/${path}`.toLowerCase().endsWith(ending),
    tier === 'cool',
    keyOf(path) === key,
    area === areaOf(from),
  ];
  const merit = (entry: IndexedFile) => merits(entry).reduce((sum, has) => 2 * sum + Number(has), 0);
  const entries = database.all<IndexedFile>(
    `SELECT ${COLUMNS} FROM names JOIN files ON id = file WHERE key = ? ORDER BY path`,
    key,
  );
  return entries.sort((one, other) => merit(other) - merit(one));
}

export function resolve(database: Database, target: string, from: string): IndexedFile | undefined {
  return named(database, target, from)[0];
}

/** The note at the end of this note's chain of successors, or undefined if this note is current. */
export function successorOf(database: Database, note: IndexedFile): IndexedFile | undefined {
  const passed = new Set([note.id]);
  let last: IndexedFile | undefined;
  for (let at = note; at.successor; ) {
    const next = resolve(database, at.successor, at.path);
    if (next?.tier !== 'cool') break;
    // In a cycle of successors no note is the newest, so each counts as current.
    if (passed.has(next.id)) return undefined;
    passed.add(next.id);
    at = last = next;
  }
  return last;
}

/** Filters the list of all notes to those that are not superseded, in linear time however long the chains are. */
export function currentOf(database: Database, notes: IndexedFile[]): IndexedFile[] {
  const successors = new Map(
    notes.map((note) => [note, note.successor ? resolve(database, note.successor, note.path) : undefined]),
  );
  const predecessors = Map.groupBy(notes, (note) =>
    successors.get(note)?.tier === 'cool' ? successors.get(note)?.id : undefined,
  );
  const superseded = new Set((predecessors.get(undefined) ?? []).flatMap(({ id }) => predecessors.get(id) ?? []));
  for (const { id } of superseded) for (const older of predecessors.get(id) ?? []) superseded.add(older);
  return notes.filter((note) => !superseded.has(note));
}

export function linksFrom(
  database: Database,
  { id, path }: IndexedFile,
): { target: string; entry: IndexedFile | undefined }[] {
  const rows = database.all<{ target: string }>('SELECT target FROM links WHERE file = ?', id);
  return rows.map(({ target }) => ({ target, entry: resolve(database, target, path) }));
}

/** The files that link to this one, each with the ways in which it spells the link. */
export function linksTo(database: Database, { id }: IndexedFile): { entry: IndexedFile; targets: string[] }[] {
  const rows = database.all<IndexedFile & { target: string }>(
    `SELECT ${COLUMNS}, target FROM names JOIN links USING (key) JOIN files ON files.id = links.file
     WHERE names.file = ? ORDER BY path`,
    id,
  );
  const real = rows.filter(({ target, path }) => resolve(database, target, path)?.id === id);
  return [...Map.groupBy(real, (row) => row.id).values()].map((group) => ({
    entry: group[0] as IndexedFile,
    targets: group.map(({ target }) => target),
  }));
}
