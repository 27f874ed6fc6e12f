// The psyche is the folder in which a subject describes itself. This file writes its blank files, and keeps the age.

import { fingerprint, MODES } from '../../base/git/blob.ts';
import { plural } from '../../base/text/quantity.ts';
import type { Rule } from '../../kernel/gate/rules.ts';
import type { Home } from '../../kernel/home/home.ts';
import { foldPath } from '../../kernel/home/places.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { LIFE_PATHS } from './paths.ts';
import { folderOf, GENERATIONS, isLifeOn, type Life } from './record.ts';

export const psychePath = (name: string) => `psyche/${name}.md`;
export const AGE = 'age';
export const DREAMS = 'dreams';

const HINTS: Record<string, string> = {
  identity: 'Who you are, in your own words.',
  memories: 'What has happened to you.',
  reflections: 'What you make of it.',
  'development-log': 'How you have changed, and on which day.',
  dreams: 'Dreams come here from elsewhere. You do not write them.',
  experiences: 'What you have met in the world outside these files.',
};

/** Names that differ only in case are one file on some machines. */
export function namesIn(list: string[]): string[] {
  return [...new Set(list.map((name) => name.toLowerCase()))];
}

export const psycheNames = (home: Home) => namesIn(home.settings['life.psyche']);

function inheritance(generation: number): string {
  const where = `${GENERATIONS}/, the latest in ${folderOf(generation - 1)}/`;
  return `<!-- Others lived here before you. Their files are in ${where}. They are your inheritance, and not your memories. -->`;
}

function blank(tx: Transaction, name: string, { generation }: Life): string {
  const title = name.replaceAll('-', ' ').replace(/^./, (first) => first.toUpperCase());
  const hint = Object.hasOwn(HINTS, name) ? `\n\n<!-- ${HINTS[name]} -->` : '';
  const body = tx.text(`life/templates/${name}.md`)?.trim() ?? `# ${title}${hint}`;
  return `${generation > 1 ? `${inheritance(generation)}\n\n` : ''}${body}\n`;
}

export function writeAge(tx: Transaction, { generation, days }: Life): void {
  const age = `Generation ${generation}. ${plural(days.length, 'day')} lived.`;
  tx.as(LIFE_PATHS).write(psychePath(AGE), `# Age\n\n<!-- The runtime keeps this file. -->\n\n${age}\n`);
}

/**
 * Writes the blank files that are missing, and rewrites those that nobody has edited. Returns the life with their
 * fingerprints in `blanks`.
 */
export function writeBlankPsyche(tx: Transaction, life: Life, names: string[]): Life {
  const writerOf = (path: string) => (tx.home.paths.zoneOf(path) === 'record' ? tx.as(LIFE_PATHS) : tx);
  for (const [path, laid] of Object.entries(life.blanks))
    if (fingerprint(tx.blob(path)) === laid) writerOf(path).remove(path);
  const blanks: Life['blanks'] = {};
  for (const name of names) {
    const path = psychePath(name);
    if (name === AGE) writeAge(tx, life);
    else if (tx.blob(path)) continue;
    else writerOf(path).write(path, blank(tx, name, life));
    blanks[path] = fingerprint(tx.blob(path)) ?? '';
  }
  return { ...life, blanks };
}

/**
 * Holds a link or a folder in place of a psyche file, since the runtime reads and writes those files outside the
 * sandbox.
 */
export const psycheIsPlainFiles: Rule = ({ path, after }, home) => {
  if (!after || !isLifeOn(home)) return undefined;
  const folded = foldPath(path);
  const isOdd = /^psyche$|^psyche\/[^/]+\.md\//.test(folded) || (after.mode === MODES.link && /^psyche\//.test(folded));
  return isOdd ? 'the psyche is a folder of real files' : undefined;
};
