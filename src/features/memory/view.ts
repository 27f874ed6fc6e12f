import { Refusal } from '../../base/text/refusal.ts';
import { nameSome, oneLine } from '../../base/text/text.ts';
import type { ReadContext } from '../../kernel/api/operation.ts';
import { readFromDesk } from '../../kernel/gate/desk-files.ts';
import type { Home } from '../../kernel/home/home.ts';
import type { Database } from '../search/database.ts';
import { asText } from '../search/file-reading.ts';
import { type LookupResult, lookUp, type Overlay } from '../search/fresh-index.ts';
import { entryAt, type IndexedFile, named } from '../search/graph.ts';
import { keyOf } from '../search/links.ts';
import { searchLexically } from '../search/search.ts';
import { LARGEST_FILE } from '../search/snapshot.ts';
import { stemOf, tierOf } from '../search/tiers.ts';

/**
 * Memory as one caller sees it: the home's files and, for a wake, the changes on its desk laid over them. Operations
 * read notes (`text`) and query the search index (`look`) through a view, so a wake finds what it has just written.
 */
export class View {
  readonly home: Home;
  readonly overlay: Overlay;
  readonly wake: ReadContext['wake'];

  constructor(home: Home, overlay: Overlay = new Map(), wake?: ReadContext['wake']) {
    this.wake = wake;
    this.home = home;
    this.overlay = overlay;
  }

  static async of({ home, desk, wake }: ReadContext): Promise<View> {
    const view = new View(home, new Map(), wake);
    if (!desk) return view;
    const touched = (await desk.scan()).filter(({ path }) => tierOf(path) !== 'warm');
    // Notes are read first, so that stray build output cannot use up the limits on files and bytes.
    touched.sort((one, other) => Number(tierOf(other.path) === 'cool') - Number(tierOf(one.path) === 'cool'));
    let room = home.settings['limits.wake'];
    for (const { path } of touched.slice(0, home.settings['limits.files'])) {
      const bytes = readFromDesk(desk.root, path, Math.min(room, LARGEST_FILE));
      room -= bytes?.length ?? 0;
      view.overlay.set(path, bytes && asText(bytes));
    }
    return view;
  }

  text(path: string): string | undefined {
    return this.overlay.has(path) ? this.overlay.get(path) : this.home.text(path);
  }

  look<T>(look: (database: Database) => T): Promise<LookupResult<T>> {
    return lookUp(this.home, look, this.overlay);
  }
}

/** The notes that a name or a path could mean. A note's own name outranks another's alias. */
export function notesNamed(database: Database, name: string): IndexedFile[] {
  const exact = [name, `memory/${name}`, `memory/${name}.md`].flatMap((path) => entryAt(database, path) ?? []);
  const notes = (entries: IndexedFile[]) => entries.filter(({ tier }) => tier === 'cool');
  const all = notes(named(database, name));
  const own = all.filter(({ path }) => keyOf(path) === keyOf(name));
  return [notes(exact), own, all].find((some) => some.length > 0) ?? [];
}

export function unknownNote(home: Home, database: Database, name: string): Refusal {
  const hits = searchLexically(home, database, { text: name, filters: { tiers: ['cool'], areas: [] }, limit: 3 });
  const near = [...new Set(hits.map(({ path }) => stemOf(path)))];
  const hint = near.length > 0 ? `Near it: ${near.join(', ')}.` : '`search` finds notes by what they say.';
  return new Refusal(`There is no note \`${oneLine(name, 80)}\`.`, hint);
}

export function findNote(home: Home, database: Database, name: string): IndexedFile {
  const [note, ...others] = notesNamed(database, name);
  if (!note) throw unknownNote(home, database, name);
  if (others.length === 0) return note;
  const paths = [note, ...others].map(({ path }) => path);
  throw new Refusal(`More than one note is named \`${oneLine(name, 80)}\`.`, `Give its path: ${nameSome(paths, 5)}.`);
}

/** Shortens a list of warnings, which would otherwise come with every search. `memory check` lists them all. */
export function someWarnings(warnings: string[]): string[] {
  return warnings.length > 6
    ? [...warnings.slice(0, 5), `And ${warnings.length - 5} more: \`selfsame memory check\`.`]
    : warnings;
}
