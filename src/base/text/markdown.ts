// Splits Markdown into lines, and finds its headings, sections and code blocks.

export interface Line {
  text: string;
  /** The level of a heading, from 1 to 6. Any other line has 0. */
  level: number;
  isCode: boolean;
}

/** A `#` inside a fence is a comment, and no heading. */
export function linesOf(markdown: string): Line[] {
  let fence = '';
  return markdown.split('\n').map((text) => {
    const mark = /^\s{0,8}(`{3,}|~{3,})/.exec(text)?.[1] ?? '';
    const isCode = Boolean(fence || mark);
    if (!fence) fence = mark;
    else if (mark.startsWith(fence) && text.trim() === mark) fence = '';
    return { text, isCode, level: isCode ? 0 : (/^ {0,3}(#{1,6})\s/.exec(text)?.[1]?.length ?? 0) };
  });
}

/** The index of the line after the section whose heading is at `start`. */
export function sectionEnd(lines: Line[], start: number): number {
  const own = lines[start]?.level ?? 0;
  let end = start + 1;
  while (end < lines.length && !(lines[end]?.level && (lines[end]?.level ?? 0) <= own)) end++;
  return end;
}

export function joinLines(lines: Line[]): string {
  return lines.map(({ text }) => text).join('\n');
}
