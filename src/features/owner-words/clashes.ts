// Pairs of directives of which the newer may replace the older. Only the owner ends either.

import * as v from 'valibot';
import { jsonLines, parseJson } from '../../base/files/files.ts';
import { readShape } from '../../base/files/shapes.ts';
import { sharedSubject } from '../../base/text/similar-words.ts';
import { iso } from '../../base/time/time.ts';
import { type Directive, isOpen, readDirectives } from '../../kernel/directives/directives.ts';
import type { Files } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { soundsLasting } from '../mail/cues.ts';
import { OWNER_WORDS_PATHS } from './paths.ts';

const FILE = 'ledger/clashes.jsonl';
const SAME_SUBJECT = 0.5;
const MOST_FOR_ONE = 3;

const row = v.object({ older: v.string(), newer: v.string(), at: v.string(), isKept: v.optional(v.boolean()) });

/**
 * Two open directives of which the newer may replace the older. Both hold until the owner cancels one or keeps both.
 */
export interface Clash {
  older: Directive;
  newer: Directive;
  at: string;
}

/** The last row of each pair. */
function readRows(files: Files): Map<string, v.InferOutput<typeof row>> {
  const rows = (files.text(FILE)?.split('\n') ?? []).flatMap((line) => readShape(row, parseJson(line)) ?? []);
  return new Map(rows.map((each) => [`${each.older} ${each.newer}`, each]));
}

/** The clashes that the owner has yet to decide. */
export function openClashes(files: Files): Clash[] {
  const rows = [...readRows(files).values()].filter(({ isKept }) => !isKept);
  const open = rows.length > 0 ? readDirectives(files).directives.filter(isOpen) : [];
  return rows.flatMap((each) => {
    const older = open.find(({ id }) => id === each.older);
    const newer = open.find(({ id }) => id === each.newer);
    return older && newer ? { older, newer, at: each.at } : [];
  });
}

/** False if the owner has been asked about this pair before. */
export function recordClash(tx: Transaction, older: string, newer: string): boolean {
  if (readRows(tx).has(`${older} ${newer}`)) return false;
  tx.as(OWNER_WORDS_PATHS).append(FILE, jsonLines([{ older, newer, at: iso(tx.home.now()) }]));
  return true;
}

export function keepBoth(tx: Transaction, { older, newer, at }: Clash): void {
  tx.as(OWNER_WORDS_PATHS).append(FILE, jsonLines([{ older: older.id, newer: newer.id, at, isKept: true }]));
}

const isRule = ({ standing, text }: Directive) => standing || soundsLasting(text);

/**
 * Records the older rules that share most of their words with this one, and returns their ids. Clashes in meaning are
 * reported by a wake or a fold, with `directive clash`.
 */
export function findClashes(tx: Transaction, newer: Directive, others: Directive[]): string[] {
  const alike = (isRule(newer) ? others : [])
    .filter((older) => isOpen(older) && isRule(older))
    .map(({ id, text }) => ({ id, share: sharedSubject(text, newer.text) }))
    .filter(({ share }) => share >= SAME_SUBJECT)
    .sort((one, other) => other.share - one.share);
  return alike.slice(0, MOST_FOR_ONE).flatMap(({ id }) => (recordClash(tx, id, newer.id) ? id : []));
}

/** The line that `status` shows. */
export function describeClash({ older, newer }: Clash): string {
  return `${newer.id} may replace ${older.id}. Retire the older, or keep both: selfsame directive cancel|keep ${older.id}`;
}

/** For the reply to an owner who has just filed the newer one. */
export function describeReplaced(older: string[]): string {
  const lines = older.map(
    (id) => `\nIt may replace ${id}. Retire that, or keep both: selfsame directive cancel|keep ${id}`,
  );
  return lines.join('');
}
