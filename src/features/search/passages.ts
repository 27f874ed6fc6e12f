import { joinedForms, termsOf } from './words.ts';

export interface Passage {
  /** Where it starts, from 1. */
  line: number;
  text: string;
  /** Words that it is found by although they are not in it, such as its file's name. */
  context: string;
  date: string | null;
  /** If that has been done ahead. */
  stemmed?: ReturnType<typeof stemPassage>;
}

/** Wrapped lines join a passage up to this length. One line is never split, so that a line has one hit. */
const JOINED = 700;
/** Past this many passages of one file, its short lines are joined whatever they are. */
const MOST_APART = 20_000;
const HEADING = /^#{1,6}\s/;
/** A list item, a table row, a time, or a label such as a speaker's name. */
const ENTRY = /^([-*+] |\d+[.)] |\||\{|\[?\d\d?:\d\d|[^\s:]{1,30}( [^\s:]{1,30})?: )/;
const FINISHED = /[.!?。！？]["')\]]?$/;
const MEANINGLESS = /^\s*(`{3,}\w*|~{3,}\w*|[-=_*|: ]*)\s*$/;

export function dateIn(text: string | undefined): string | undefined {
  return text && /(?<!\d)(19|20)\d\d-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(?!\d)/.exec(text)?.[0];
}

/**
 * Cuts text into paragraphs, list items and other lines that stand alone. Where the file's name gives no date, a
 * heading with one dates what follows it.
 */
export function splitPassages(lines: string[], from: number, date: string | null, isDateFixed: boolean): Passage[] {
  const passages: Passage[] = [];
  let open: Passage | undefined;
  let current = date;
  for (let index = from; index < lines.length; index++) {
    const text = (lines[index] as string).trimEnd();
    const last = passages.length >= MOST_APART && passages.at(-1);
    if (last && last.text.length + text.length < JOINED) {
      last.text += `\n${text}`;
      continue;
    }
    if (MEANINGLESS.test(text.length < 200 ? text : 'long')) {
      open = undefined;
      continue;
    }
    const isHeading = HEADING.test(text);
    if (isHeading && !isDateFixed) current = dateIn(text) ?? current;
    if (open && !isHeading && !ENTRY.test(text) && open.text.length + text.length < JOINED) open.text += `\n${text}`;
    else {
      open = { line: index + 1, text, context: '', date: current };
      passages.push(open);
    }
    if (isHeading || FINISHED.test(text.slice(-2))) open = undefined;
  }
  return passages;
}

export function isHeading(text: string): boolean {
  return HEADING.test(text);
}

export function stemPassage({ text, context }: { text: string; context: string }): { terms: string; count: number } {
  const terms = termsOf(context ? `${text} ${context}` : text).concat(joinedForms(text));
  return { terms: terms.join(' '), count: terms.length };
}
