// What `connect` adds to a file of the owner's, as Markdown or TOML, and how that is taken out again.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { toml } from '../../engines/codex/login.ts';
import { type Json, object } from '../../engines/shared/json.ts';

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
  /** Whether all of it is there. */
  isWhole(text: string): boolean;
  /** The text without what another file's or machine's `connect` left in it. */
  clean?(text: string): string;
  /** Brings what was added up to date. What the owner has taken out stays out. */
  refresh?(text: string): string;
}

const appended = (text: string, block: string) => (text === '' ? block : `${text}\n${block}`);

/** Takes out what `appended` put in, also when the owner has since written below it. */
function without(text: string, from: number, to: number): string {
  const [before, after] = [text.slice(0, from), text.slice(to)];
  return (
    (after === '' || /\n\r?\n$/.test(before) || /^\r?\n/.test(after) ? before.replace(/\r?\n$/, '') : before) + after
  );
}

export const stampOf = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 8);

/** Both marks carry a hash of what is between them, so that nothing in it, or after it, can be taken for its end. */
function findBlocks(text: string): [from: number, to: number][] {
  const blocks: [number, number][] = [];
  for (const { 1: stamp, index: from } of text.matchAll(/(?<=^\uFEFF?)<!-- selfsame: begin (\w{8})\./gm)) {
    if (from < (blocks.at(-1)?.[1] ?? 0)) continue;
    const end = new RegExp(`<!-- selfsame: end ${stamp} -->(\\r?\\n)?`).exec(text.slice(from));
    if (!end)
      throw new Error(
        `the line \`<!-- selfsame: end ${stamp} -->\` is missing, so it is not clear where your own text begins`,
      );
    blocks.push([from, from + end.index + end[0].length]);
  }
  return blocks;
}

/** Markdown between two marks. A second copy, as a merge of dotfiles leaves, is dropped. */
export function markedBlock(content: () => string): Addition {
  const block = () => {
    const text = content();
    const stamp = stampOf(text);
    return `<!-- selfsame: begin ${stamp}. Generated; \`selfsame disconnect\` removes it. -->\n${text}\n<!-- selfsame: end ${stamp} -->\n`;
  };
  const drop = (text: string, blocks: [number, number][]) =>
    blocks.reduceRight((rest, found) => without(rest, ...found), text);
  const remove = (text: string) => drop(text, findBlocks(text));
  const refresh = (text: string) => {
    const [first, ...copies] = findBlocks(text);
    return first ? text.slice(0, first[0]) + block() + drop(text, copies).slice(first[1]) : text;
  };
  return {
    add: (text) => appended(text, block()),
    remove,
    clean: remove,
    isWhole: (text) => findBlocks(text).length > 0,
    refresh,
  };
}

export const TAKEN = 'it has an MCP server named selfsame already; remove that one first';

const SERVER_KEYS =
  /^(command|args|env|env_vars|cwd|required|enabled|(enabled_|disabled_)?tools|(startup|tool)_timeout_sec|default_tools_approval_mode|omit_tools_from)$/;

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
    isWhole: (text) => isOurs(read(text).ours),
    add(text) {
      if (read(text).ours) throw new Error(TAKEN);
      // On one line, since what the owner appends to a table of variables would become one.
      const { env, ...rest } = entry;
      const variables = toml().stringify(object(env)).trim().split('\n').join(', ');
      const written = `${toml()
        .stringify({ mcp_servers: { selfsame: rest } })
        .trimEnd()}\nenv = { ${variables} }\n`;
      return checked(text, appended(text, written), true);
    },
    remove(text) {
      if (!isOurs(read(text).ours)) return text;
      // A line that was appended to the file fell into our table, and is the owner's all the same.
      const stray = Object.keys(object(read(text).ours)).find((key) => !SERVER_KEYS.test(key));
      if (stray)
        throw new Error(
          `your \`${stray}\` is under [mcp_servers.selfsame], where it has no effect; move it above the first table`,
        );
      let edited = text;
      for (let found = table.exec(edited); found; found = table.exec(edited))
        edited = without(edited, found.index, found.index + found[0].length);
      return checked(text, edited, false);
    },
  };
}
