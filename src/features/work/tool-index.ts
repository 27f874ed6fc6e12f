// The agent's own tools in bin/, listed so that none is built twice.

import { lookAt } from '../../base/files/files.ts';
import { type Blob, blobIn, MODES, writeObstacle } from '../../base/git/blob.ts';
import { KB } from '../../base/text/quantity.ts';
import { decodeText, oneLine } from '../../base/text/text.ts';
import { fitWithin, type Section } from '../../kernel/api/section.ts';
import type { Rule } from '../../kernel/gate/rules.ts';
import type { Home } from '../../kernel/home/home.ts';
import { Transaction } from '../../kernel/home/transaction.ts';
import { WORK_PATHS } from './paths.ts';

export const TOOL_INDEX = 'bin/INDEX.md';

const MARK = '<!-- Generated from the comment at the top of each tool. To change it, change that. -->';
const HEAD = { bytes: 4 * KB, lines: 15 };
const SECTION_BYTES = 16 * KB;
const NO_TOOL = /(^|\/)(\.|_|(readme|licen[sc]e)$)|\.(md|txt|json|ya?ml|toml|lock|csv|mod|sum)$/i;
const COMMENT = /^\s*(?:#+|\/\/+|--|;+|\/\*+|\*|"""|'''|<!--|rem\b)\s*(.*?)\s*(?:\*\/|"""|'''|-->)?$/i;
/** Comments that are for a program, and not for a reader. */
const PRAGMA =
  /^(!|-\*-|@|<|\/|(include|import)\s*[<"]|\w+[-_][\w-]+\s*[:=]|\w+ = |["\]]|desc\w*:?$|(coding|vim|spdx|copyright|shellcheck|eslint|go:|type:|noqa))/i;
/** Code that may come before a description. */
const PREAMBLE = /^\s*($|set -|['"]use strict|<\?php|#(define|pragma|ifn?def)\b)/;

export interface Tool {
  path: string;
  description: string | undefined;
}

/**
 * A tool is a file directly in bin/, or an executable deeper down. Data, documents and a tool's own modules are not
 * tools.
 */
function isTool(home: Home, path: string, { mode }: Blob): boolean {
  if (!path.startsWith('bin/') || NO_TOOL.test(path) || home.paths.zoneOf(path) !== 'wake' || mode === MODES.link)
    return false;
  return mode === MODES.program || !path.includes('/', 'bin/'.length);
}

/** A comment that says `description:`, or else the first before any code that says anything. */
function descriptionOf({ bytes }: Blob): string | undefined {
  const head = decodeText(bytes).slice(0, HEAD.bytes).split('\n').slice(0, HEAD.lines);
  const lines = head.map((line) => line.slice(0, 400)).filter((line) => !PREAMBLE.test(line));
  const comments = lines.map(
    (line, at) => COMMENT.exec(line)?.[1] ?? (/^\s*("""|''')\s*$/.test(lines[at - 1] ?? '') ? line.trim() : undefined),
  );
  const labelled = comments.map((text) => /^@?desc(?:ription)?\b:?\s*([^\s:].*)/i.exec(text ?? '')?.[1]).find(Boolean);
  const opening = comments.slice(0, [...comments, undefined].indexOf(undefined));
  const first = opening.find((text = '') => /\p{L}/u.test(text) && !PRAGMA.test(text));
  const description = labelled ?? first;
  return description && oneLine(description, 200);
}

function pathsUnder(tx: Transaction, folder: string, depth: number): string[] {
  const names = tx.list(folder).filter((name) => !/^(\.|(node_modules|__pycache__|venv)$)/.test(name));
  return names.flatMap((name) => {
    const path = `${folder}/${name}`;
    const stats = lookAt(tx.home.path(path));
    if (stats?.isSymbolicLink() || (stats?.size ?? 0) > tx.home.settings['limits.file']) return [];
    return [path, ...(depth > 1 && !stats?.isFile() ? pathsUnder(tx, path, depth - 1) : [])];
  });
}

export function listTools(tx: Transaction): Tool[] {
  if (lookAt(tx.home.path('bin'))?.isDirectory() === false) return [];
  return pathsUnder(tx, 'bin', 3).flatMap((path) => {
    const blob = Object.hasOwn(tx.uncommitted, path) ? undefined : tx.blob(path);
    return blob && isTool(tx.home, path, blob) ? { path, description: descriptionOf(blob) } : [];
  });
}

function lineOf(home: Home): (tool: Tool) => string {
  const secrets = home.secrets();
  return ({ path, description }) => secrets.redact(`- \`${oneLine(path, 200)}\`: ${description ?? '(no description)'}`);
}

/** The text that the index should have, or undefined if there are no tools. */
export function renderToolIndex(tx: Transaction): string | undefined {
  const tools = listTools(tx);
  return tools.length > 0 ? `# Tools\n\n${MARK}\n\n${tools.map(lineOf(tx.home)).join('\n')}\n` : undefined;
}

/** False if a file of the owner's has the index's name. */
export function mayWriteToolIndex({ home, uncommitted }: Transaction): boolean {
  if (Object.hasOwn(uncommitted, TOOL_INDEX) || writeObstacle(home.root, TOOL_INDEX, () => false)) return false;
  return !lookAt(home.path(TOOL_INDEX)) || Boolean(blobIn(home.root, TOOL_INDEX)?.bytes.includes(MARK));
}

export async function writeToolIndex(tx: Transaction): Promise<void> {
  const text = renderToolIndex(tx);
  if (text === tx.text(TOOL_INDEX) || !mayWriteToolIndex(tx)) return;
  if (text) tx.as(WORK_PATHS).write(TOOL_INDEX, text);
  else tx.as(WORK_PATHS).remove(TOOL_INDEX);
}

/** The gate holds a tool that has no description. An existing tool that never had one may still be edited. */
export const toolsAreDescribed: Rule = ({ path, before, after, isUndo }, home) => {
  if (isUndo || !after || !isTool(home, path, after) || descriptionOf(after)) return undefined;
  if (before && isTool(home, path, before) && !descriptionOf(before)) return undefined;
  return `a tool lands only with a description: a comment in its first ${HEAD.lines} lines, such as "# description: Counts the words in a file"`;
};

export const toolsSection: Section = {
  name: 'tools',
  order: 37,
  required: false,
  build({ home }) {
    const tools = listTools(new Transaction(home, {}));
    if (tools.length === 0) return undefined;
    const line = lineOf(home);
    const { texts, names } = fitWithin(
      tools.map((tool) => ({ name: oneLine(tool.path), text: line(tool) })),
      SECTION_BYTES,
    );
    return {
      text: `# Tools that you have made\n\nUse or extend one of these before you build another.\n\n${texts.join('\n')}`,
      leftOut: { names, why: `${TOOL_INDEX} describes them all.` },
    };
  },
};
