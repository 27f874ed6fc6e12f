// Reads and writes Markdown files with YAML front matter.

import { parseDocument, visit, Document as YamlDocument } from 'yaml';
import { oneLine, tidy } from './text.ts';

export type Fields = Readonly<Record<string, unknown>>;

/** A Markdown file with YAML front matter. */
export interface Document {
  fields: Fields;
  body: string;
  /** The front matter as it was typed, if it could be read. */
  matter?: string;
  /** Why the front matter could not be read. The body then holds the whole file. */
  problem?: string;
}

/** Quotes the values that people leave bare and YAML rejects, as in `title: Plan: phase 2`. */
function quoteBareValues(source: string): string {
  return source.replace(/^([\w-]+):[ \t]+([^\s"'[{|>].*)$/gm, (line, key: string, value: string) =>
    /:(\s|$)|^[@`*%]/.test(value) ? `${key}: ${JSON.stringify(value.trim())}` : line,
  );
}

/** In characters. Front matter is limited because the parser's time grows with the square of the number of fields. */
const LONGEST_MATTER = 32_000;

/** Quotes a value in which YAML would take a `#` for the start of a comment, as in `description: PR #482 broke it`. */
function quoteHashes(source: string): string {
  return source.replace(
    /^(description|name|title|command|condition):[ \t]+((?!["'[{|>]|# )\S.*)$/gim,
    (line, key: string, value: string) => (/(^| )#\S/.test(value) ? `${key}: ${JSON.stringify(value.trim())}` : line),
  );
}

function parseFields(typed: string): Fields | string {
  if (typed.length > LONGEST_MATTER) return `the front matter is longer than ${LONGEST_MATTER} characters`;
  const source = quoteHashes(typed);
  const parse = (text: string) => parseDocument(text, { logLevel: 'error', uniqueKeys: text.length < 8000 });
  try {
    let yaml = parse(source);
    if (yaml.errors.length > 0) yaml = parse(quoteBareValues(source));
    const [error] = yaml.errors;
    if (error) return `line ${(error.linePos?.[0].line ?? 0) + 1}: ${error.message.replace(/ at line [\s\S]*/, '')}`;
    const fields: unknown = yaml.toJS() ?? {};
    // YAML aliases can make a value that contains itself, on which a caller would loop for ever. `stringify` throws on
    // one.
    JSON.stringify(fields);
    if (typeof fields === 'object' && !Array.isArray(fields)) return fields as Fields;
    return 'the front matter is not a list of `name: value` lines';
  } catch (cause) {
    return oneLine((cause as Error).message);
  }
}

/** YAML is slow to parse, and one command reads the same few records several times. */
const parsed = new Map<string, Fields | string>();

function rememberedFields(source: string): Fields | string {
  if (parsed.size > 1000) parsed.clear();
  const fields = parsed.get(source) ?? parseFields(source);
  if (source.length < 4000) parsed.set(source, fields);
  return fields;
}

/**
 * Never throws: front matter that cannot be read is reported in `problem`. Common slips in hand-typed YAML are
 * accepted.
 */
export function readDocument(text: string): Document {
  const opening = /^\s*---[ \t]*\n/.exec(text);
  if (!opening) return { fields: {}, body: tidy(text) };
  const rest = text.slice(opening[0].length);
  const closing = /(?<=^|\n)(---|\.\.\.)[ \t]*(\n|$)/.exec(rest);
  if (!closing) return { fields: {}, body: tidy(text), problem: 'the front matter has no closing `---` line' };
  const source = rest.slice(0, closing.index);
  const fields = rememberedFields(source);
  if (typeof fields === 'string') return { fields: {}, body: tidy(text), problem: fields };
  return { fields, matter: source, body: tidy(rest.slice(closing.index + closing[0].length)) };
}

/** Writes strict YAML, and quotes what an older YAML reader would take for something else, such as `no`. */
export function writeDocument(fields: Fields, body: string): string {
  const yaml = new YamlDocument(fields, { compat: 'yaml-1.1' });
  // Every value stays on one line, so that none can look like the end of the front matter or a conflict marker.
  visit(yaml, {
    Scalar(_key, node) {
      if (typeof node.value === 'string' && /[\p{Cc}\p{Zl}\p{Zp}]/u.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return `---\n${yaml.toString({ lineWidth: 0, doubleQuotedAsJSON: true })}---\n\n${body}\n`;
}

/**
 * Front matter with some fields set, or removed where undefined. The others stay as they were typed, since YAML would
 * turn a postcode of 02134 into 2134.
 */
export function editMatter(matter: string, changes: Fields): string {
  const written = (name: string) =>
    changes[name] === undefined
      ? ''
      : writeDocument({ [name]: changes[name] }, '').slice('---\n'.length, -'---\n\n\n'.length);
  const left = new Set(Object.keys(changes));
  const kept = matter.split(/^(?=[^\s#\]}-])/m).map((field) => {
    const name = /^["']?([\w-]+)["']?\s*:/.exec(field)?.[1]?.toLowerCase() ?? '';
    return left.delete(name) ? written(name) : field;
  });
  return [...kept, ...[...left].map(written)].join('');
}

export function textField(fields: Fields, name: string): string | undefined {
  const value = fields[name];
  return value === undefined || value === null || typeof value === 'object' ? undefined : String(value);
}

/** `true`, `yes` and `on`, or their opposites, in any case. */
export function parseFlag(value: unknown): boolean | undefined {
  const word = String(value).trim().toLowerCase();
  if (['true', 'yes', 'on'].includes(word)) return true;
  return ['false', 'no', 'off'].includes(word) ? false : undefined;
}
