import { joinedForms, termsOf } from './words.ts';

/**
 * The unit that search indexes and returns: a paragraph, list item, heading or other line that stands alone. A file's
 * passages are part of its `Reading` (reading.ts).
 */
export interface Passage {
  /** The line on which the passage starts, from 1. */
  line: number;
  text: string;
  /** Extra words that find the passage although they are not in its text, such as its file's name. */
  context: string;
  date: string | null;
  /** Set if the reading thread has already stemmed the passage. */
  stemmed?: ReturnType<typeof stemPassage>;
}

/** Wrapped lines join a passage up to this length. One line is never split, so that a line has one hit. */
const JOINED_LENGTH = 700;
/** Past this many passages of one file, its short lines are joined whatever they are. */
const MOST_SEPARATE_PASSAGES = 20_000;
const HEADING = /^#{1,6}\s/;
/** A list item, a table row, a time, or a label such as a speaker's name. */
const ENTRY = /^([-*+] |\d+[.)] |\||\{|\[?\d\d?:\d\d|[^\s:]{1,30}( [^\s:]{1,30})?: )/;
const SENTENCE_END = /[.!?。！？]["')\]]?$/;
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
    const last = passages.length >= MOST_SEPARATE_PASSAGES && passages.at(-1);
    if (last && last.text.length + text.length < JOINED_LENGTH) {
      last.text += `\n${text}`;
      continue;
    }
    if (MEANINGLESS.test(text.length < 200 ? text : 'long')) {
      open = undefined;
      continue;
    }
    const isHeading = HEADING.test(text);
    if (isHeading && !isDateFixed) current = dateIn(text) ?? current;
    if (open && !isHeading && !ENTRY.test(text) && open.text.length + text.length < JOINED_LENGTH)
      open.text += `\n${text}`;
    else {
      open = { line: index + 1, text, context: '', date: current };
      passages.push(open);
    }
    if (isHeading || SENTENCE_END.test(text.slice(-2))) open = undefined;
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
