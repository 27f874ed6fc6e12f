// Reads and edits a YAML file in which the owner lists rules, such as floors.yaml.
import { type Document, parseDocument, visit } from 'yaml';
import { KB, overLimit } from '../../base/text/quantity.ts';
import { Refusal } from '../../base/text/refusal.ts';
import { byteLength, oneLine } from '../../base/text/text.ts';
import { hasConflictMarkers } from '../../kernel/home/hand-edits.ts';
import type { Transaction } from '../../kernel/home/transaction.ts';

const FILE_BYTES = 256 * KB;

/** The items of such a file, or why it cannot be read. */
export type Listed<Item> = { items: Item[]; problem?: undefined } | { items?: undefined; problem: string };

/** Every value stays the text that was typed, so that an answer of `007` or `no` is not taken for something else. */
function parseOwnerList(text: string): Document {
  const document = parseDocument(text, { schema: 'failsafe', logLevel: 'error' });
  // In `never post in #general or by mail`, the `#` is not meant as a YAML comment, so the rest is joined to the value.
  visit(document, {
    Scalar(_key, node) {
      const [rest = '', ...below] = node.comment?.split('\n') ?? [];
      if (
        node.type !== 'PLAIN' ||
        !node.value ||
        !/^\S/.test(rest) ||
        !text.includes(`${node.source?.slice(-10)} #${rest}`)
      )
        return;
      Object.assign(node, { value: `${node.value} #${rest.trimEnd()}`, comment: below.join('\n') || undefined });
    },
  });
  return document;
}

/**
 * Makes a parser for one such file. `interpret` turns the YAML into items, and throws if it cannot. The parser caches
 * its last result, because the gate calls it once for each changed file.
 */
export function ownerList<Item>(path: string, interpret: (value: unknown) => Item[]): (text?: string) => Listed<Item> {
  let last: { text: string; listed: Listed<Item> } | undefined;
  const read = (text: string): Listed<Item> => {
    try {
      if (byteLength(text) > FILE_BYTES) throw new Error(overLimit('it', byteLength(text), FILE_BYTES));
      if (hasConflictMarkers(text)) throw new Error('it has git conflict markers in it');
      const document = parseOwnerList(text);
      const [error] = document.errors;
      if (error) throw new Error(`line ${error.linePos?.[0].line}: ${error.message.replace(/ at line [\s\S]*/, '')}`);
      const value: unknown = document.toJS();
      return { items: value ? interpret(value) : [] };
    } catch (error) {
      return { problem: `${path}: ${oneLine((error as Error).message, 300)}` };
    }
  };
  return (text = '') => {
    if (text === '') return { items: [] };
    if (last?.text !== text) last = { text, listed: read(text) };
    return last.listed;
  };
}

export function requireList<Item>({ items, problem }: Listed<Item>, hint = 'Mend it in an editor.'): Item[] {
  if (items) return items;
  throw new Refusal(`${problem}.`, hint);
}

/** Applies `edit` to the file's YAML, keeping the owner's comments. A new file gets `heading` as its first comment. */
export function editOwnerList(tx: Transaction, path: string, heading: string, edit: (yaml: Document) => void): void {
  const document = parseOwnerList(tx.text(path) ?? '');
  if (!document.contents) document.commentBefore ??= ` ${heading}`;
  edit(document);
  const text = document.toString({ lineWidth: 0 });
  const secret = tx.home.secrets().describe(text);
  if (secret) throw new Refusal(`${path} would hold ${secret}.`, 'Nothing was changed.');
  if (byteLength(text) > FILE_BYTES) throw new Refusal(`${overLimit(path, byteLength(text), FILE_BYTES)}.`);
  tx.write(path, text);
}
