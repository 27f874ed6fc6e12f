import { MB, overLimit, plural } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { oneLine } from '../../base/text/text.ts';
import { iso } from '../../base/time/time.ts';
import { rebuildIndexes } from '../../kernel/api/run-hooks.ts';
import type { Rule } from '../../kernel/gate/rules.ts';
import type { Home } from '../../kernel/home/home.ts';
import { foldPath } from '../../kernel/home/places.ts';
import { type Transaction, transact } from '../../kernel/home/transaction.ts';
import { type EndedLife, EPITAPH, RECORD, renderEpitaph } from './epitaph.ts';
import { type Estate, estateOf } from './estate.ts';
import { measure } from './measures.ts';
import { LIFE_PATHS } from './paths.ts';
import { psycheNames, writeBlankPsyche } from './psyche.ts';
import { folderOf, GENERATIONS, isLifeOn, lostRecord, readLife, unborn, writeLife } from './record.ts';
import { hasRunOut, readSpan } from './span.ts';

/** The most that a death can archive, since a pending commit is stored as one string before it is made. */
const ESTATE_BYTES = 300 * MB;

export function isDeathDue(home: Home): boolean {
  const life = isLifeOn(home) && readLife(home);
  return Boolean(life && hasRunOut(home, life));
}

function requireMovable(tx: Transaction, { files, restored }: Estate, folder: string): void {
  const refuse = (why: string, hint: string) =>
    new Refusal(`This life is over, and cannot be archived yet: ${why}.`, hint);
  const size = files.reduce((sum, file) => sum + file.size, 0);
  if (size > ESTATE_BYTES)
    throw refuse(overLimit('what it wrote', size, ESTATE_BYTES), 'Move its largest files out of the home.');
  const moving = new Set([...files.map(({ path }) => path), ...restored.keys()]);
  const edited = Object.keys(tx.uncommitted).find((path) => moving.has(path) || path.startsWith('psyche/'));
  if (edited)
    throw refuse(
      `your edit of ${oneLine(edited)} is not committed, since ${tx.uncommitted[edited]}`,
      'Mend that file.',
    );
  if (tx.list(folder).length > 0) throw refuse(`${folder}/ exists already`, 'Move it away.');
}

/** Where a file goes in the archive. A name that the runtime needs there gets the prefix `own-`. */
function placeIn(folder: string, path: string, taken: string[]): string {
  const isReserved = (name: string) => [EPITAPH, RECORD].includes(foldPath(name).split('/')[0] ?? '');
  if (!isReserved(path)) return `${folder}/${path}`;
  let name = `own-${path}`;
  while (taken.some((each) => each.split('/')[0] === name.split('/')[0])) name = `own-${name}`;
  return `${folder}/${name}`;
}

async function moveEstate(tx: Transaction, { files, restored }: Estate, folder: string): Promise<void> {
  const { repository } = tx.home;
  const paths = files.map(({ path }) => path);
  for (const [at, blob] of (await repository.blobs(files.map(({ entry }) => entry))).entries()) {
    tx.putAnyPath(placeIn(folder, paths[at] as string, paths), blob);
    tx.putAnyPath(paths[at] as string, undefined);
  }
  for (const [path, blob] of restored) tx.putAnyPath(path, blob);
}

/** Ends this life and writes the next one's blank psyche, in one commit. The caller holds the writer's lock. */
export function die(home: Home, cause: EndedLife['death']['cause']): Promise<EndedLife> {
  return transact(home, async (tx) => {
    home.requireValidSettings();
    const life = readLife(tx);
    if (!life) throw lostRecord();
    if (!life.birth) throw new Refusal(`Generation ${life.generation} has not been born yet.`);
    const estate = await estateOf(home, life);
    const folder = folderOf(life.generation);
    requireMovable(tx, estate, folder);
    const death = { at: iso(home.now()), cause, span: readSpan(home, life) ?? null };
    const ended = { ...life, death, measures: await measure(home, life, estate) };

    await moveEstate(tx, estate, folder);
    tx.as(LIFE_PATHS).write(`${folder}/${RECORD}`, `${JSON.stringify(ended, null, 2)}\n`);
    tx.as(LIFE_PATHS).write(`${folder}/${EPITAPH}`, renderEpitaph(ended));
    const next = unborn(life.generation + 1, (await home.repository.head()) ?? null);
    writeLife(tx, writeBlankPsyche(tx, next, psycheNames(home)));
    await rebuildIndexes(tx);
    await tx.commit(`Generation ${life.generation} has ended, after ${plural(life.days.length, 'day')}`, 'selfsame');
    return ended;
  });
}

export function describeDeath({ generation, days, measures }: EndedLife): string {
  const life = `${plural(days.length, 'day')} and ${plural(measures.works, 'work')}`;
  return `Generation ${generation} has ended, after ${life}: ${folderOf(generation)}/${EPITAPH}`;
}

/** Ends the life if its span has run out. Returns the lines to show. */
export async function dieIfDue(home: Home): Promise<string[]> {
  return isDeathDue(home) ? [describeDeath(await die(home, 'span'))] : [];
}

export const ancestorsNeverChange: Rule = ({ path }) =>
  foldPath(path).split('/')[0] === GENERATIONS ? 'an ended generation is never changed' : undefined;
