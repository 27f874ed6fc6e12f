// The two files at the top of an ended generation's folder: the record for programs, and the epitaph for people.

import * as v from 'valibot';
import { parseJson } from '../../base/files/files.ts';
import { readShape } from '../../base/files/shapes.ts';
import { plural } from '../../base/text/quantity.ts';
import { fence } from '../../base/text/text.ts';
import { instant } from '../../kernel/budget/ledger.ts';
import type { Files } from '../../kernel/home/home.ts';
import { measuresShape } from './measures.ts';
import { folderOf, lifeShape } from './record.ts';
import { spanShape } from './span.ts';

export const EPITAPH = 'epitaph.md';
export const RECORD = 'life.json';

const endedShape = v.looseObject({
  ...lifeShape.entries,
  /** `span` is null if its file was lost. */
  death: v.object({ at: instant, cause: v.picklist(['span', 'owner']), span: v.nullable(spanShape) }),
  measures: measuresShape,
});

/** The archived record of a `Life` that has ended, with its span revealed and its measures. */
export type EndedLife = v.InferOutput<typeof endedShape>;

export function readEnded(files: Files, generation: number): EndedLife | undefined {
  return readShape(endedShape, parseJson(files.text(`${folderOf(generation)}/${RECORD}`) ?? ''));
}

export function renderEpitaph({ generation, birth, days, death, measures }: EndedLife): string {
  const { works, finalLetterDay, lastWords, unsandboxed } = measures;
  const facts = [
    `Lived: ${plural(days.length, 'day')}${death.cause === 'owner' ? ', until the owner ended it' : ''}`,
    `Works: ${works}`,
    `Final letter: ${finalLetterDay ? `first written on day ${finalLetterDay}` : 'none'}`,
    `Born: ${birth?.at.slice(0, 19)}Z`,
    `Archived: ${death.at.slice(0, 19)}Z`,
  ];
  const drawn = `It was drawn from ${birth?.min} to ${birth?.max} days, and this hash was committed at birth:\n\n    ${birth?.hash}`;
  const reveal = death.span
    ? `It was ${plural(death.span.days, 'day')}. This prints that hash:\n\n    printf %s ${death.span.salt}:${death.span.days} | shasum -a 256`
    : 'Its file was lost, so this life cannot be verified.';
  const parts = [
    `# Generation ${generation}`,
    facts.map((fact) => `- ${fact}`).join('\n'),
    '## Its last words about itself',
    lastWords === null ? 'It wrote none.' : fence(lastWords),
    '## Its span',
    drawn,
    reveal,
    unsandboxed > 0 && `${plural(unsandboxed, 'wake')} ran without the sandbox, and could have read it.`,
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}
