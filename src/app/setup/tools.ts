import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { Refusal } from '../../base/text/refusal.ts';
import { columns, oneLine } from '../../base/text/text.ts';
import { ENGINES } from '../../engines/list.ts';
import type { InstalledTool } from '../../engines/shared/declaration.ts';
import { REFERENCE } from '../../engines/shared/mcp-setting.ts';
import { OWN_SERVER, ownerTools, withFullPaths } from '../../engines/shared/owner-tools.ts';
import { operation } from '../../kernel/api/operation.ts';
import { changeSetting } from '../../kernel/home/change-setting.ts';
import type { Home, Runtime } from '../../kernel/home/home.ts';
import { expandTilde } from '../../kernel/home/state-folder.ts';
import { namedVariables } from '../../kernel/secrets/variables.ts';
import { requireName, unknownName } from '../../kernel/settings/record-types.ts';
import { adoptTool } from './tool-adoption.ts';

/** The CLIs whose servers and skills can be added by name. */
const LENDERS = ENGINES.flatMap(({ offer }) => (offer.installedTools ? offer.label : [])).join(' or ');

function installedTools(runtime: Runtime): InstalledTool[] {
  return ENGINES.flatMap(({ offer }) => offer.installedTools?.(runtime) ?? []);
}

export const TOOL_KINDS = { server: 'MCP server', skill: 'skill' };

function addedTools({ settings }: Home) {
  return [
    ...[...settings['tools.mcp']].map(([name, { url, command, args }]) => ({
      name,
      kind: 'server' as const,
      source: url ?? [...command, ...args].join(' '),
    })),
    ...settings['tools.skills'].map((source) => ({ name: basename(source), kind: 'skill' as const, source })),
  ];
}

const list = operation({
  name: 'tool list',
  summary: `List the MCP servers and skills that wakes get, and those of ${LENDERS} that you could add.`,
  help: { group: 'Your MCP servers and skills, for work wakes: list, add, remove.' },
  parameters: {},
  owner({ home, runtime }) {
    const added = addedTools(home);
    const offered = installedTools(runtime)
      .filter((tool) => !added.some(({ name }) => name === tool.name))
      .map(({ name, kind }) => ({ name, kind }));
    const rows = [
      ...added.map(({ name, kind, source }) => [name, TOOL_KINDS[kind], oneLine(source, 100)]),
      ...offered.map(({ name, kind }) => [name, TOOL_KINDS[kind], `not added: selfsame tool add ${name}`]),
    ];
    const web = home.settings['tools.web'];
    const text = `${columns(rows) || 'No MCP server or skill is added.'}\nWeb search and fetch are ${web ? 'on' : 'off'} (tools.web).`;
    return { data: { added, offered, web }, text, warnings: home.settingsProblems() };
  },
});

function pairs(given: string[], option: string, separator: string): Record<string, string> {
  return Object.fromEntries(
    given.map((text) => {
      const at = text.indexOf(separator);
      if (at < 1) throw new Refusal(`\`--${option}\` must be NAME${separator}VALUE.`, undefined, 'usage');
      return [text.slice(0, at).trim(), text.slice(at + 1).trim()];
    }),
  );
}

function findTool({ runtime }: Home, name: string): InstalledTool {
  const installed = installedTools(runtime);
  const known = installed.find((tool) => tool.name === name);
  if (known) return known;
  const folder = resolve(expandTilde(runtime, name));
  if (existsSync(join(folder, 'SKILL.md'))) return { name: basename(folder), kind: 'skill', folder };
  throw new Refusal(
    `\`${oneLine(name, 80)}\` is neither a server or skill of ${LENDERS}'s nor a folder with a SKILL.md.`,
    '`selfsame tool list` shows those. For another server: selfsame tool add NAME -- COMMAND, or --url URL.',
  );
}

const add = operation({
  name: 'tool add',
  summary: 'Give work wakes an MCP server or a skill. Its keys are moved to the secrets, but a wake can read them.',
  parameters: {
    name: { help: "One that `tool list` offers, a skill's folder, or a name for a new server.", position: 'word' },
    command: { help: "A new server's program and arguments, after `--`.", position: 'words' },
    env: { help: 'NAME=VALUE for that program. May be repeated.', type: 'list' },
    url: { help: "A new server's address.", optional: true },
    header: { help: 'NAME:VALUE for that address. May be repeated.', type: 'list' },
  },
  async owner({ home }, { name, command, env, url, header }) {
    home.requireWriter();
    const [program, ...args] = withFullPaths(command, '.');
    const server = { command: program, args, url, env: pairs(env, 'env', '='), headers: pairs(header, 'header', ':') };
    const isNew = Boolean(program ?? url) || env.length + header.length > 0;
    const tool: InstalledTool = isNew
      ? { name: requireName(name, 'name'), kind: 'server', server }
      : findTool(home, name);
    if (tool.name === OWN_SERVER || addedTools(home).some((each) => each.name === tool.name)) {
      throw new Refusal(`Wakes have a tool named ${tool.name} already.`);
    }
    const secrets = await adoptTool(home, tool);
    const { env: variables, headers } = home.settings['tools.mcp'].get(tool.name) ?? {};
    const plain = Object.entries({ ...variables, ...headers }).flatMap(([key, text]) =>
      text.match(REFERENCE) ? [] : key,
    );
    const lines = [
      `Work wakes now get the ${TOOL_KINDS[tool.kind]} ${tool.name}. \`selfsame doctor\` tries it.`,
      ...(secrets.length > 0
        ? [`Stored ${secrets.join(', ')} outside the home. A wake can read what its servers get.`]
        : []),
      ...(plain.length > 0 ? [`Taken for no secret, and committed as they are: ${plain.join(', ')}.`] : []),
    ];
    return {
      data: { name: tool.name, kind: tool.kind, secrets },
      text: lines.join('\n'),
      warnings: ownerTools(home).troubles.filter((text) => text.includes(`${tool.name} was not`)),
    };
  },
});

const remove = operation({
  name: 'tool remove',
  summary: 'Take an MCP server or a skill away from wakes.',
  parameters: { name: { help: 'As `tool list` gives it.', position: 'word' } },
  async owner({ home }, { name }) {
    const added = addedTools(home);
    const tool = added.find((each) => each.name === name);
    if (!tool)
      throw unknownName(
        'tool',
        name,
        added.map((each) => each.name),
      );
    const named = [...namedVariables(home).keys()];
    const message = `Remove the ${TOOL_KINDS[tool.kind]} ${oneLine(name, 60)}`;
    const skills = home.settings['tools.skills'].filter((path) => path !== tool.source);
    if (tool.kind === 'skill') await changeSetting(home, 'tools.skills', skills, message);
    else await changeSetting(home, `tools.mcp.${name}`, undefined, message);
    const spare = named.filter((each) => home.storedSecrets().has(each) && !namedVariables(home).has(each));
    const text = [`Removed ${name}.`, ...spare.map((each) => `Its secret stays: selfsame secret remove ${each}`)].join(
      '\n',
    );
    return { data: { name, removed: true }, text };
  },
});

export const toolOperations = [list, add, remove];
