import { readDocument, textField } from '../home/document.ts';
import { oneLine, tidy } from '../home/text.ts';
import { versionOf } from '../memory/origins.ts';
import { dateIn } from '../search/passages.ts';
import { fieldsOf } from '../search/reading.ts';
import type { SourceFile } from './source.ts';

/** One thing to take: a whole file, or one entry of a file that holds many. */
export interface Piece {
  file: SourceFile;
  /** Stays the same from one import to the next. */
  key: string;
  /** Text for the `kernel` becomes a note where it does not fit. */
  into: 'kernel' | 'note' | 'journal';
  area: string;
  /** What to name it after. */
  title: string;
  fields: Record<string, unknown>;
  body: string;
}

export function titleOf(path: string): string {
  return path.replace(/^.*\/|\.(md|markdown|txt)$/gi, '');
}

export function wholeFile(file: SourceFile, area: string, into: Piece['into'] = 'note'): Piece {
  const document = readDocument(file.text);
  const { name: _, description: _text, ...others } = fieldsOf(document);
  const [name, description] = ['name', 'description'].map((field) => textField(fieldsOf(document), field));
  const title = titleOf(file.path);
  const aliases = [...new Set([others.aliases ?? [], name && name !== title ? name : []].flat())];
  const fields = { description, ...others, aliases: aliases.length > 0 ? aliases : undefined };
  return { file, key: file.path, into, area, title, fields, body: document.body };
}

/** A file that is named for a day is that day's journal. */
export function dailyOr(file: SourceFile, area: string): Piece {
  const title = titleOf(file.path);
  const isDaily = title.startsWith(dateIn(title) ?? '/');
  return isDaily ? { ...wholeFile(file, area, 'journal'), body: tidy(file.text) } : wholeFile(file, area);
}

/** An entry has no name or id, so its text stands for it. */
export function entry(file: SourceFile, area: string, text: string, fields: Piece['fields'] = {}): Piece {
  const words = oneLine(text.replace(/<!--.*?-->/gs, '').replace(/^[#>*+\s-]+|\*\*/g, ''), 200);
  const title = words.split(' ').slice(0, 6).join(' ');
  return {
    file,
    key: `${file.path}#${versionOf(text)}`,
    into: 'note',
    area,
    title,
    fields: { description: words, ...fields },
    body: text,
  };
}

/** The bullets and paragraphs of a file that is a list of facts, each with the heading that it stood under. */
export function entriesOf(file: SourceFile): { text: string; topic: string | undefined }[] {
  const entries: { lines: string[]; topic: string | undefined }[] = [];
  let topic: string | undefined;
  let [isOpen, isFenced, previous] = [false, false, ''];
  for (const line of readDocument(file.text).body.split('\n')) {
    const heading = !isFenced && /^#{1,6}\s+(.*)/.exec(line);
    const isComment = (text: string) => /^<!--.*-->$/.test(text.trim());
    // What is indented, fenced, wrapped or announced by a comment belongs with what came before.
    const belongs =
      isFenced ||
      /^(\s|```|$)/.test(line) ||
      isComment(previous) ||
      (previous !== '' && !/^([-*+]|\d+[.)]) |^<!-- observed/.test(line));
    if (heading) [topic, isOpen] = [heading[1]?.trim(), false];
    else if (isOpen && belongs) entries.at(-1)?.lines.push(line);
    else if (line.trim() && !/^(-{3,}|\*{3,})$/.test(line.trim())) {
      entries.push({ lines: [line], topic });
      isOpen = true;
    }
    if (/^\s*```/.test(line)) isFenced = !isFenced;
    previous = line;
  }
  return entries.map(({ lines, ...rest }) => ({ text: tidy(lines.join('\n')), ...rest }));
}
