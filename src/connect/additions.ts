// What `connect` adds to a file of the owner's, in each of three formats, and how that is taken out again.
import { createRequire } from 'node:module';
import { isDeepStrictEqual } from 'node:util';
import { toml } from '../engines/codex-login.ts';
import { type Json, object } from '../engines/json.ts';
import { isMapping } from '../home/setting-records.ts';

/** By dotted path: the containers that adding makes, which go again if left empty, and the items that were there before. */
export interface Found {
  absent: string[];
  present: string[];
}

/** Both throw on a text that they cannot change safely. A file that does not exist is the empty text. */
export interface Addition {
  add(text: string): string;
  /** `found` is what `survey` said before it was added. */
  remove(text: string, found?: Found): string;
  survey?(text: string): Found;
}

const appended = (text: string, block: string) => (text === '' ? block : `${text}\n${block}`);

/** Takes out what `appended` put in, also when the owner has since written below it. */
function without(text: string, from: number, to: number): string {
  const [before, after] = [text.slice(0, from), text.slice(to)];
  return (
    (after === '' || before.endsWith('\n\n') || after.startsWith('\n') ? before.replace(/\n$/, '') : before) + after
  );
}

const BEGIN = '<!-- selfsame: begin. Generated; `selfsame disconnect` removes it. -->';
const END = '<!-- selfsame: end -->';

function findBlock(text: string): [from: number, to: number] | undefined {
  const [from, last] = [text.indexOf(BEGIN), text.lastIndexOf(END)];
  if (from < 0) return undefined;
  if (last < from) throw new Error(`the line \`${END}\` is missing, so it is not clear where your own text begins`);
  const to = last + END.length;
  return [from, to + (/^\r?\n/.exec(text.slice(to))?.[0].length ?? 0)];
}

export function hasBlock(text: string): boolean {
  return text.includes(BEGIN);
}

/** Markdown between two marks. Adding it again replaces it where it stands. */
export function markedBlock(content: () => string): Addition {
  return {
    add(text) {
      const [block, found] = [`${BEGIN}\n${content()}\n${END}\n`, findBlock(text)];
      return found ? text.slice(0, found[0]) + block + text.slice(found[1]) : appended(text, block);
    },
    remove(text) {
      const found = findBlock(text);
      return found ? without(text, ...found) : text;
    },
  };
}

const TAKEN = 'it has an MCP server named selfsame already; remove that one first';

/** The table `[mcp_servers.selfsame]`. It has no closing mark, because Codex adds its own tables above a last comment. */
export function tomlServer(entry: Json, isOurs: (value: unknown) => boolean): Addition {
  const read = (text: string) => {
    const { mcp_servers, ...rest } = JSON.parse(JSON.stringify(toml().parse(text.replace(/^\uFEFF/, '')))) as Json;
    const { selfsame: ours, ...others } = object(mcp_servers);
    return { ours, theirs: { rest, others } };
  };
  const checked = (text: string, edited: string, isAdded: boolean) => {
    const after = read(edited);
    if (isDeepStrictEqual(after.theirs, read(text).theirs) && isAdded === Boolean(after.ours)) return edited;
    throw new Error('its `mcp_servers` are written in a way that cannot be edited safely');
  };
  const table =
    /^[ \t]*\[mcp_servers\.selfsame(\.[^\]\n]+)?\].*(\r?\n|$)(([ \t]*(#.*)?\r?\n)*[ \t]*[^\s#[].*(\r?\n|$))*/m;
  return {
    add(text) {
      if (read(text).ours) throw new Error(TAKEN);
      return checked(text, appended(text, toml().stringify({ mcp_servers: { selfsame: entry } })), true);
    },
    remove(text) {
      if (!isOurs(read(text).ours)) return text;
      let edited = text;
      for (let found = table.exec(edited); found; found = table.exec(edited))
        edited = without(edited, found.index, found.index + found[0].length);
      return checked(text, edited, false);
    },
  };
}

/** A member of an object, or with `isItem` an item of the list at that path. */
export interface JsonEntry {
  path: string[];
  value: unknown;
  isItem?: true;
  isOurs(value: unknown): boolean;
}

function jsonc(): typeof import('jsonc-parser') {
  return createRequire(import.meta.url)('jsonc-parser');
}

function valueAt(text: string, path: string[]): unknown {
  const all: unknown = JSON.parse(text.replace(/^\uFEFF/, '').trim() || '{}');
  return path.reduce((value, name, depth) => {
    if (value === undefined || isMapping(value)) return value?.[name];
    throw new Error(`\`${path.slice(0, depth).join('.') || 'the file'}\` is not a JSON object`);
  }, all);
}

/** Changes only the lines that it must, and indents as the file does. */
function setJson(text: string, path: (string | number)[], value: unknown): string {
  const mark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const [body, indent = '  '] = [text.slice(mark.length), /^[ \t]+/m.exec(text)?.[0]];
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent[0] === ' ' ? indent.length : 4 };
  const edited = jsonc().applyEdits(body, jsonc().modify(body, path, value, { formattingOptions }));
  JSON.parse(edited);
  return mark + edited;
}

export function jsonEntries(entries: JsonEntry[]): Addition {
  return {
    survey: (text) => ({
      absent: entries
        .flatMap(({ path }) => path.map((_, depth) => path.slice(0, path.length - depth)))
        .filter((path) => valueAt(text, path) === undefined)
        .map((path) => path.join('.')),
      present: entries
        .filter(({ path, isOurs }) => [valueAt(text, path)].flat().some(isOurs))
        .map(({ path }) => path.join('.')),
    }),
    add: (text) =>
      entries.reduce((edited, { path, value, isItem, isOurs }) => {
        const old = valueAt(edited, path);
        if (!isItem && old !== undefined) throw new Error(TAKEN);
        if (!isItem || old === undefined) return setJson(edited, path, isItem ? [value] : value);
        if (!Array.isArray(old)) throw new Error(`\`${path.join('.')}\` is not a list`);
        return old.some(isOurs) ? edited : setJson(edited, [...path, -1], value);
      }, text),
    remove(text, { absent, present } = { absent: [], present: [] }) {
      let edited = text;
      for (const { path, isItem, isOurs } of entries.filter((each) => !present.includes(each.path.join('.')))) {
        const old = valueAt(edited, path);
        if (!isItem && isOurs(old)) edited = setJson(edited, path, undefined);
        const index = isItem && Array.isArray(old) ? old.findIndex(isOurs) : -1;
        if (index >= 0) edited = setJson(edited, path, (old as unknown[]).toSpliced(index, 1));
      }
      for (const path of absent.map((each) => each.split('.'))) {
        const left = valueAt(edited, path);
        if (typeof left === 'object' && Object.keys(left ?? {}).length === 0) edited = setJson(edited, path, undefined);
      }
      return edited;
    },
  };
}
