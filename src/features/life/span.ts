// The lifespan is stored in the state folder, which the sandbox hides. Only this file reads it before a death.
import { hash, randomBytes, randomInt } from 'node:crypto';
import * as v from 'valibot';
import { listFolder, readJson, writeWhole } from '../../base/files/files.ts';
import { integer, readShape } from '../../base/files/shapes.ts';
import { Refusal } from '../../base/text/refusal.ts';
import type { Home } from '../../kernel/home/home.ts';
import { type Life, numberOf } from './record.ts';

const FOLDER = 'spans';

export const spanShape = v.object({
  days: v.pipe(integer, v.minValue(1)),
  salt: v.pipe(v.string(), v.regex(/^[0-9a-f]{64}$/)),
});
/** How many days a life lasts. Only its salted hash is committed at birth, and the span itself is revealed at death. */
export type Span = v.InferOutput<typeof spanShape>;

const pathOf = (home: Home, generation: number) => home.state(FOLDER, `${numberOf(generation)}.json`);

/** The salt keeps a subject from finding the span by hashing each possible number. */
export const hashOf = ({ days, salt }: Span) => hash('sha256', `${salt}:${days}`);

export function hasDrawnAny(home: Home): boolean {
  return listFolder(home.state(FOLDER)).length > 0;
}

/**
 * Draws a span, and stores it durably before its hash is committed. Call this only while no birth is on record. The
 * runtime's own generator is not used, since a subject sees its output in every id.
 */
export function drawSpan(home: Home, generation: number, min: number, max: number): Span {
  const span = { days: randomInt(min, max + 1), salt: randomBytes(32).toString('hex') };
  writeWhole(pathOf(home, generation), `${JSON.stringify(span)}\n`, { mode: 0o600, durable: true });
  return span;
}

/** The stored span, or undefined unless it matches the hash that was committed at birth. */
export function readSpan(home: Home, { generation, birth }: Life): Span | undefined {
  const span = birth && home.findInState() ? readShape(spanShape, readJson(pathOf(home, generation))) : undefined;
  return span && hashOf(span) === birth?.hash ? span : undefined;
}

export function requireSpan(home: Home, life: Life): void {
  if (!life.birth || readSpan(home, life)) return;
  throw new Refusal(
    `The span of generation ${life.generation} is lost: ${pathOf(home, life.generation)} is missing, or is not what was drawn. It is never drawn again.`,
    'Put that file back, or end this life with `selfsame life end --yes`.',
  );
}

export function hasRunOut(home: Home, life: Life): boolean {
  return life.days.length >= (readSpan(home, life)?.days ?? Number.POSITIVE_INFINITY);
}
