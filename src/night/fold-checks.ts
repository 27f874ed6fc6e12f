// What code can know about whether a fold's result is sound. A summary can pass all of it and still be wrong.
import { type WakeRecord, wakeById } from '../budget/ledger.ts';
import type { Change } from '../gate/rules.ts';
import type { Blob } from '../home/blob.ts';
import { lookAt } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { plural } from '../home/quantity.ts';
import { decodeText, nameSome, oneLine } from '../home/text.ts';
import { KERNEL_FILE, PRINCIPLES_FILE } from '../memory/hot.ts';
import { gistOf } from '../memory/likeness.ts';
import { substanceOf } from '../memory/notes.ts';
import { View } from '../memory/view.ts';
import { isOpen, readDirectives } from '../owner/directives.ts';
import { resolve } from '../search/graph.ts';
import { linksIn } from '../search/links.ts';
import { stemOf, tierOf } from '../search/tiers.ts';
import type { Feature } from '../wake/feature.ts';
import { landingCommit } from '../wake/history.ts';
import { kindNamed } from '../wake/kinds.ts';
import { identifiersIn, occursIn, WAKE_ID } from './identifiers.ts';
import { addedLines, readAccount } from './material.ts';

/** However small the memory, this many may go, so that duplicates can be merged. */
const ALWAYS_ALLOWED = 2;
const MOST = { cited: 20, linked: 20, identifiers: 500 };

const textOf = (blob: Blob | undefined) => (blob ? decodeText(blob.bytes) : '');
const substance = (blob: Blob | undefined) => substanceOf(textOf(blob));
const isNote = ({ path }: Change) => tierOf(path) === 'cool';

export function citedIn(text: string): string[] {
  return [...new Set(text.match(WAKE_ID))];
}

/** Less than a third of what it mentioned is left. */
function isGutted({ before, after }: Change): boolean {
  const [old, kept] = [gistOf(substance(before)).terms, gistOf(substance(after)).terms];
  return 3 * [...old].filter((term) => kept.has(term)).length < old.size;
}

export interface Sorted {
  /** Notes whose words are new: those that were added, and those that were gutted and filled again. */
  fresh: Change[];
  lost: Change[];
}

/** A note that only moved is neither. */
export function sortNotes(changes: Change[]): Sorted {
  const notes = changes.filter(isNote);
  const words = (blob: Blob | undefined) => substance(blob).replace(/\[\[[^\]\n]{0,300}\]\]/g, '');
  const [gone, come] = [notes.filter(({ after }) => !after), notes.filter(({ before }) => !before)];
  const [left, arrived] = [
    new Set(gone.map((each) => words(each.before))),
    new Set(come.map((each) => words(each.after))),
  ];
  const gutted = notes.filter((each) => each.before && each.after && isGutted(each));
  return {
    fresh: [...come.filter(({ after }) => !left.has(words(after))), ...gutted],
    lost: [...gone.filter(({ before }) => !arrived.has(words(before))), ...gutted],
  };
}

export function lossLimit({ settings }: Home, notes: number): number {
  const share = settings['night.loss'];
  const least = share > 0 ? Math.min(ALWAYS_ALLOWED, Math.ceil(notes / 2)) : 0;
  return Math.min(settings['limits.deletions'], Math.max(least, Math.floor(share * notes + 1e-9)));
}

export function checkLoss(changes: Change[], { lost }: Sorted, allowed: number): string[] {
  const names = nameSome(
    lost.map(({ path }) => stemOf(path)),
    5,
  );
  const self = changes.filter((each) => [KERNEL_FILE, PRINCIPLES_FILE].includes(each.path) && isGutted(each));
  return [
    ...(lost.length > allowed
      ? [`it deletes or guts ${plural(lost.length, 'note')} (${names}), and the limit is ${allowed} (night.loss)`]
      : []),
    ...self.map(({ path }) => `it removes most of ${path}`),
  ];
}

/** A wake that lived through something, and whose work stands. A fold, a dream or a critic only thought about it. */
function isSource(features: Feature[], record: WakeRecord | undefined): record is WakeRecord {
  return Boolean(record?.end && !record.undoneAt && kindNamed(features, record.start.kind).isFolded);
}

export function checkCitations(home: Home, features: Feature[], changes: Change[], { fresh }: Sorted): string[] {
  return changes.filter(isNote).flatMap((change) => {
    const { path, before, after } = change;
    const [cited, earlier] = [citedIn(textOf(after)), citedIn(textOf(before))];
    const isFresh = fresh.includes(change);
    const unknown = cited.find((id) => (before || isFresh) && !earlier.includes(id) && !wakeById(home, id));
    if (unknown) return `${path} cites ${unknown}, and there was no such wake`;
    if (!isFresh || cited.some((id) => isSource(features, wakeById(home, id)))) return [];
    const kinds = [...new Set(cited.map((id) => wakeById(home, id)?.start.kind))];
    if (kinds.length === 0)
      return `${path} cites no wake; name the one that it comes from, as in \`remember --cites ID\``;
    return `${path} cites only a ${kinds.join(' and a ')}${kinds.includes('dream') ? ', which is invented' : ' that is no source'}`;
  });
}

/** The whole record of each wake, read once. */
function recordReader(home: Home, features: Feature[]): (id: string) => Promise<string> {
  const known = new Map<string, string>();
  return async (id) => {
    const record = known.has(id) ? undefined : wakeById(home, id);
    if (isSource(features, record))
      known.set(id, Object.values(await readAccount(home, features, record, await landingCommit(home, id))).join('\n'));
    return known.get(id) ?? '';
  };
}

export interface Shown {
  /** The wakes of its batch. */
  wakes: string[];
  /** The proposals that it was given to decide. */
  proposals: string;
}

/**
 * A new note draws on the wakes that it cites, and any other text on the whole batch too. All may draw on what the fold
 * replaces, on the notes that they link to, and on the self and the directives.
 */
export async function checkIdentifiers(
  home: Home,
  features: Feature[],
  changes: Change[],
  { fresh }: Sorted,
  shown: Shown,
): Promise<string[]> {
  const directives = readDirectives(home).directives;
  const common = [
    ...[KERNEL_FILE, PRINCIPLES_FILE].map((path) => home.text(path)),
    ...directives.map((each) => `${each.id} ${isOpen(each) ? each.text : ''}`),
    ...changes.map(({ path, before }) => `${path}\n${tierOf(path) === 'cold' ? '' : textOf(before)}`),
    shown.proposals,
  ].join('\n');
  const isInHome = (word: string) => /^\w[\w./-]{0,200}$/.test(word) && !word.includes('..') && lookAt(home.path(word));
  const recordOf = recordReader(home, features);
  const objections: string[] = [];
  for (const change of changes) {
    const { path, before, after } = change;
    const added = addedLines(before, after).replace(/^(name|updated|aliases|superseded_by):.*$/gm, '');
    let missing = identifiersIn(added).filter((word) => !occursIn(word, common) && !isInHome(word));
    if (missing.length > MOST.identifiers) objections.push(`${path} has too many paths and identifiers to check`);
    if (missing.length === 0 || missing.length > MOST.identifiers) continue;
    const strike = (source: string) => {
      missing = missing.filter((word) => !occursIn(word, source));
    };
    const cited = citedIn(isNote(change) ? textOf(after) : added).slice(-MOST.cited);
    for (const id of [...cited, ...(fresh.includes(change) ? [] : shown.wakes)])
      if (missing.length > 0) strike(await recordOf(id));
    const targets = missing.length > 0 ? linksIn(added).slice(0, MOST.linked) : [];
    const { found } = await new View(home).look((database) => targets.map((each) => resolve(database, each, path)));
    for (const entry of found) if (entry?.tier === 'cool') strike(home.text(entry.path) ?? '');
    const names = missing.map((word) => `\`${oneLine(word, 80)}\``);
    if (names.length > 0) objections.push(`${path} has ${nameSome(names, 5)}, which its sources do not`);
  }
  return objections;
}
