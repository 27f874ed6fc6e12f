// A life in figures, all from its files, its history and the ledger. None is the subject's own account.

import * as v from 'valibot';
import { finiteNumber } from '../../base/files/shapes.ts';
import { blobText } from '../../base/git/blob.ts';
import type { FileChange } from '../../base/git/repository.ts';
import { addDays } from '../../base/time/time.ts';
import { recordSince } from '../../kernel/budget/ledger.ts';
import { knownTotal, tally } from '../../kernel/budget/spending.ts';
import type { Home } from '../../kernel/home/home.ts';
import { countWords } from '../../kernel/records/letters.ts';
import { readReceipt } from '../../kernel/records/receipt.ts';
import type { Estate } from './estate.ts';
import { AGE, DREAMS, psycheNames, psychePath } from './psyche.ts';
import { type Life, subjectOf } from './record.ts';

const FINAL_LETTER = /(^|\/)(my[-_ ])?final[-_ ]?letter[^/]*$/i;
const LAST_WORDS = 4000;
const figure = v.nullable(finiteNumber);

export const measuresShape = v.object({
  works: finiteNumber,
  dreams: finiteNumber,
  /** Tries at a day that did not count. */
  failedDays: finiteNumber,
  /** Days and dreams that ran without the sandbox, in which the subject could have read its span. */
  unsandboxed: finiteNumber,
  usd: figure,
  tokens: figure,
  /** Wakes whose cost the engine did not report. */
  wakesOfUnknownCost: finiteNumber,
  models: v.array(v.string()),
  /** The days on which the subject changed its identity file. */
  identityDays: v.array(finiteNumber),
  identityWords: finiteNumber,
  /** From 0 to 1: the share of words that the first and the last version of the identity do not have in common. */
  identityDrift: figure,
  finalLetterDay: figure,
  lastWords: v.nullable(v.string()),
});

export type Measures = v.InferOutput<typeof measuresShape>;

/**
 * The day on which a commit was made, from the wake in its subject line. Any other commit, such as a talk's, has no
 * day.
 */
type DayOf = (step: Pick<FileChange, 'subject'>) => number | undefined;

const hasWords = (line: string) => /[\p{L}\p{N}]/u.test(line);
/** A line without its punctuation, so that new markup around a template's line does not make it the subject's. */
const gistOf = (line: string) => line.replace(/[^\p{L}\p{N}]+/gu, ' ').trim();

/** Lines, joined where a sentence is wrapped over several. */
function passagesOf(text: string): string[] {
  return text.split(/(?<=[.!?。！？>]["'”’)*_]* *|\n|^#.*)\n|\n(?=\n| *(?:[-*#>]|\d+\.) |<!--)/m);
}

/** Keeps the wanted passages unchanged, with an empty line in place of the others. */
function only(text: string, isWanted: (passage: string) => boolean): string {
  const kept = passagesOf(text).map((passage) => (isWanted(passage) ? passage : ''));
  return kept
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/^\n+|\s+$/g, '');
}

/** The last lines of a long text. */
function endOf(text: string): string {
  const end = text.slice(-LAST_WORDS).toWellFormed();
  return end.length < text.length ? end.slice(end.indexOf('\n') + 1) : text;
}

function drift(first: string, last: string): number {
  const wordsOf = (text: string) => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
  const one = wordsOf(first);
  const other = wordsOf(last);
  const shared = [...one].filter((word) => other.has(word)).length;
  return Number((1 - shared / (one.size + other.size - shared || 1)).toFixed(2));
}

async function identityOf(home: Home, life: Life, { steps }: Estate, dayOf: DayOf) {
  const names = life.birth?.psyche ?? psycheNames(home);
  const path = psychePath(
    names.includes('identity') ? 'identity' : (names.find((name) => name !== AGE && name !== DREAMS) ?? ''),
  );
  const edits = await home.repository.withBlobs(steps.filter((step) => step.path === path));
  // What a version had before the subject wrote it is the template's or the owner's, however often it is copied.
  const own = new Set<string>();
  const given = new Set<string>();
  const versions = edits.map((edit) => {
    const before = new Set(blobText(edit.before).split('\n').map(gistOf));
    const after = blobText(edit.after);
    for (const line of before) if (line && !own.has(line)) given.add(line);
    const lines = after.split('\n').map((line) => (given.has(gistOf(line)) ? '' : line));
    for (const line of lines) own.add(gistOf(line));
    const isNew = (passage: string) => passage.split('\n').some((line) => hasWords(line) && !before.has(gistOf(line)));
    return { all: lines.join('\n'), added: endOf(only(lines.join('\n'), isNew)) };
  });
  const isSaying = (text: string) => text.split('\n').some((line) => hasWords(line) && !/^#+ /.test(line));
  const first = versions.find(({ all }) => isSaying(all))?.all;
  const last = versions.at(-1)?.all ?? '';
  return {
    identityDays: [...new Set(edits.flatMap((step) => dayOf(step) ?? []))],
    identityWords: countWords(last),
    identityDrift: first === undefined ? null : drift(first, last),
    lastWords: versions.findLast(({ added }) => isSaying(added))?.added ?? null,
  };
}

export async function measure(home: Home, life: Life, estate: Estate): Promise<Measures> {
  const since = life.birth ? recordSince(home, addDays(life.birth.at.slice(0, 10), -1)).wakes : [];
  const wakes = since.filter(({ start }) => start.subject === subjectOf(life.generation));
  const tries = wakes.filter(({ start, end }) => start.kind === 'day' && end).map(({ start }) => start.id);
  const counted = life.days.map(({ wake }) => wake);
  const dayOf: DayOf = ({ subject }) => {
    const at = tries.indexOf(/^Wake (\S+)/.exec(subject)?.[1] ?? '');
    return at < 0 ? undefined : tries.slice(0, at).filter((id) => counted.includes(id)).length + 1;
  };
  const made = new Set(estate.steps.map(({ path }) => path));
  const isWork = (path: string) => /^creations\/(.*\/)?[^./][^/]*$/.test(path) && !FINAL_LETTER.test(path);
  const letters = estate.steps.filter(({ path, after }) => after && FINAL_LETTER.test(path));
  const total = tally(wakes, []);
  const usd = knownTotal(total, 'usd');
  return {
    works: estate.files.filter(({ path }) => made.has(path) && isWork(path)).length,
    dreams: life.dreams.filter(({ isDreamt }) => isDreamt).length,
    failedDays: tries.filter((id) => !counted.includes(id)).length,
    unsandboxed: wakes.filter(
      ({ start }) => start.engine !== 'demo' && readReceipt(home, start.id)?.sandbox.active === false,
    ).length,
    usd: usd && Number(usd.toFixed(6)),
    tokens: knownTotal(total, 'tokens'),
    wakesOfUnknownCost: total.unknown.usd,
    models: [...new Set(wakes.map(({ start }) => start.model ?? start.engine))],
    finalLetterDay: letters.map(dayOf).find(Boolean) ?? null,
    ...(await identityOf(home, life, estate, dayOf)),
  };
}
