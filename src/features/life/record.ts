// The public record of a life. The span is secret: see `span.ts`.

import * as v from 'valibot';
import { parseJson } from '../../base/files/files.ts';
import { dictionary, integer, readShape } from '../../base/files/shapes.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { instant, wakeId } from '../../kernel/budget/ledger.ts';
import type { Files, Home } from '../../kernel/home/home.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';
import { LIFE_PATHS } from './paths.ts';

export const LIFE_FILE = 'ledger/life.json';
export const GENERATIONS = 'generations';

const whole = v.pipe(integer, v.minValue(0));

export const lifeShape = v.looseObject({
  generation: v.pipe(integer, v.minValue(1)),
  /** What the subject wrote is in the commits after this one. Null is all of them. */
  since: v.nullable(v.pipe(v.string(), v.regex(/^[0-9a-f]{40}$/))),
  /**
   * The git fingerprints of the blank psyche files that the runtime wrote, so that a birth can tell which the owner has
   * edited.
   */
  blanks: dictionary(v.string()),
  birth: v.nullable(v.object({ at: instant, min: whole, max: whole, hash: v.string(), psyche: v.array(v.string()) })),
  /** The days that count towards the span. */
  days: v.array(v.object({ wake: wakeId, at: instant })),
  dreams: v.array(v.object({ wake: wakeId, day: whole, isDreamt: v.boolean() })),
});

/**
 * One generation's life: its birth, and the days and dreams so far. The agent that lives it is called the subject. A
 * life ends when it has as many days as its hidden `Span`.
 */
export type Life = v.InferOutput<typeof lifeShape>;

export const isLifeOn = (home: Home) => home.settings['life.enabled'];
export const numberOf = (generation: number) => String(generation).padStart(3, '0');
export const folderOf = (generation: number) => `${GENERATIONS}/${numberOf(generation)}`;
export const todayOf = (life: Life) => life.days.length + 1;

/** The `subject` field of a generation's days and dreams in the ledger. */
export const subjectOf = (generation: number) => `life-${numberOf(generation)}`;
export const generationIn = (subject: string | undefined) =>
  Number(/^life-(\d+)$/.exec(subject ?? '')?.[1]) || undefined;

export function endedGenerations(files: Files): number[] {
  const numbers = files.list(GENERATIONS).flatMap((name) => (/^\d{3,9}$/.test(name) ? Number(name) : []));
  return numbers.sort((one, other) => one - other);
}

export function unborn(generation: number, since: string | null): Life {
  return { generation, since, blanks: {}, birth: null, days: [], dreams: [] };
}

/** Undefined if the file is missing or damaged. */
export function readLife(files: Files): Life | undefined {
  return readShape(lifeShape, parseJson(files.text(LIFE_FILE) ?? ''));
}

/** The life, or an unborn one if the record cannot be read. For callers that only show it. */
export function currentLife(files: Files): Life {
  return readLife(files) ?? unborn((endedGenerations(files).at(-1) ?? 0) + 1, null);
}

export function lostRecord(): Refusal {
  return new Refusal(
    `${LIFE_FILE}, which counts this life's days, is damaged or missing.`,
    `Bring it back from git history: \`git log -- ${LIFE_FILE}\`.`,
  );
}

export function writeLife(tx: Transaction, life: Life): void {
  tx.as(LIFE_PATHS).write(LIFE_FILE, `${JSON.stringify(life, null, 2)}\n`);
}
