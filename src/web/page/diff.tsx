import { h } from 'preact';

const LOOKS: Record<string, string> = { '+': 'good', '-': 'bad', '@': 'quiet', '\\': 'quiet' };

/** Whatever stands before the first hunk is not coloured, since a line of prose may begin with a dash too. */
export function Diff({ text }: { text: string }) {
  const lines = text.trimEnd().split('\n');
  const first = lines.findIndex((line) => line.startsWith('@@ '));
  const look = (line: string, index: number) => (first >= 0 && index >= first ? LOOKS[line.charAt(0)] : undefined);
  return <pre class="diff">{lines.map((line, index) => h('span', { class: look(line, index) }, `${line}\n`))}</pre>;
}

/** The hunks of one file in a diff of several, if it has them. Git quotes a name with odd characters. */
export function hunksOf(diff: string, path: string): string | undefined {
  const headings = [`a/${path} b/${path}\n`, `${JSON.stringify(`a/${path}`)} ${JSON.stringify(`b/${path}`)}\n`];
  const parts = diff.split(/(?:^|\n)diff --git /).filter((part) => headings.some((each) => part.startsWith(each)));
  const hunks = parts.map((part) => /\n((?:@@|Binary)[\s\S]*)/.exec(part)?.[1] ?? part.slice(part.indexOf('\n') + 1));
  return hunks.join('\n') || undefined;
}
