// Reads the numbered principles in principles.md, and keeps their numbers stable.
import { type Blob, blobText } from '../../base/git/blob.ts';
import { linesOf } from '../../base/text/markdown.ts';
import { nameSome } from '../../base/text/text.ts';
import type { Rule } from '../../kernel/gate/rules.ts';
import { gistOf, similarity } from '../memory/similarity.ts';

interface Principle {
  number: number;
  text: string;
}

const IN_HEADING = /^#{1,6}\s+\**(?:P|Principle )?(\d{1,6})\b/i;
const IN_LIST = /^(?:[-*] )?\**P?(\d{1,6})\**[.):]\**(?:\s|$)/;

/** The principles are the numbered headings or, where there are none, the items of a numbered list. */
export function readPrinciples(markdown: string): Principle[] {
  const lines = linesOf(markdown);
  const pattern = lines.some(({ text, level }) => level > 0 && IN_HEADING.test(text)) ? IN_HEADING : IN_LIST;
  const principles: Principle[] = [];
  for (const { text, isCode } of lines) {
    const match = isCode ? null : pattern.exec(text);
    const last = principles.at(-1);
    if (match) principles.push({ number: Number(match[1]), text: text.slice(match[0].length) });
    else if (last) last.text += `\n${text}`;
  }
  return principles;
}

export function repeatedNumbers(principles: Principle[]): number[] {
  return [...Map.groupBy(principles, ({ number }) => number)].flatMap(([number, all]) =>
    all.length > 1 ? number : [],
  );
}

/** Finds a principle that has changed number: its text has left the old number, and a similar text is under another. */
function findRenumbered(before: Principle[], after: Principle[]): [from: number, to: number] | undefined {
  const without = (some: Principle[], others: Principle[]) => {
    const same = new Set(others.map(({ number, text }) => `${number} ${text.trim()}`));
    const changed = some.filter(({ number, text }) => !same.has(`${number} ${text.trim()}`));
    return changed.slice(0, 200).map(({ number, text }) => ({ number, gist: gistOf(text) }));
  };
  const fresh = without(after, before);
  for (const old of without(before, after)) {
    const alike = fresh.filter(({ gist }) => similarity(old.gist, gist) >= 0.7);
    if (alike[0] && !alike.some(({ number }) => number === old.number)) return [old.number, alike[0].number];
  }
  return undefined;
}

const principlesIn = (blob: Blob | undefined) => readPrinciples(blobText(blob));

/** Notes and letters cite a principle by its number, so a number has to mean the same one for good. */
export const keepsPrincipleNumbers: Rule = (change) => {
  if (change.path !== 'principles.md' || change.isUndo) return undefined;
  const before = principlesIn(change.before);
  const after = principlesIn(change.after);
  const kept = new Set(after.map(({ number }) => number));
  const gone = before.filter(({ number }) => !kept.has(number)).map(({ number }) => String(number));
  const shift = findRenumbered(before, after);
  const known = repeatedNumbers(before);
  const twice = repeatedNumbers(after).find((number) => !known.includes(number));
  const fault =
    (shift && `principle ${shift[0]} became ${shift[1]}`) ||
    (gone[0] && `number ${nameSome(gone, 5)} is gone`) ||
    (twice !== undefined && `number ${twice} is used twice`);
  return fault
    ? `a principle keeps its number, and ${fault}; give a new one the next number, and retire one as "N. (retired)"`
    : undefined;
};
