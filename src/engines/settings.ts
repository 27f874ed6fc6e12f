import { nearest, oneLine } from '../base/text/text.ts';
import { looksSecret } from '../kernel/secrets/secret-values.ts';
import { faultOf, isMapping, name, named, record } from '../kernel/settings/record-types.ts';
import {
  type SettingFault,
  type Settings,
  type SettingsDeclaration,
  setting,
  type ValuesOf,
} from '../kernel/settings/table.ts';
import * as type from '../kernel/settings/types.ts';

export const ENGINE_KINDS = ['claude', 'codex', 'acp', 'api', 'command', 'demo'] as const;
export type EngineKind = (typeof ENGINE_KINDS)[number];

export const DEFAULT_MODEL = 'claude-sonnet-5-5';

export const PROVIDERS = ['anthropic', 'openai', 'compatible'] as const;
export type Provider = (typeof PROVIDERS)[number];

/** The same fields as `engine`, but for its fallback. */
export const engine = record({
  kind: [type.choice(...ENGINE_KINDS), ''],
  model: [type.optional(type.word), null],
  command: [type.command, []],
  env: [type.listOf(type.variable), []],
  provider: [type.optional(type.choice(...PROVIDERS)), null],
  url: [type.optional(type.server), null],
  key: [type.optional(type.variable), null],
});
export type EngineSettings = type.ValueOf<typeof engine>;

const PRICE_FIELDS = {
  input: [type.dollars, ''],
  output: [type.dollars, ''],
  cacheRead: [type.optional(type.dollars), null],
  cacheWrite: [type.optional(type.dollars), null],
} as const;
const rates = record(PRICE_FIELDS);
export type Price = type.ValueOf<typeof rates>;

const price: type.SettingType<Price> = {
  ...rates,
  expected: 'free, or dollars for a million tokens, such as {input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75}',
  read: (given) => rates.read(given === 'free' || given === 0 ? { input: 0, output: 0 } : given),
};

/** Not `named`, since a model's name has dots, colons and slashes. */
export const prices: type.SettingType<Map<string, Price>> = {
  expected: `a mapping of models, each to ${price.expected}`,
  read(given) {
    if (!isMapping(given)) return undefined;
    const entries = Object.entries(given).map(([model, value]) => [model, price.read(value)] as const);
    return entries.every(([, value]) => value) ? new Map(entries as [string, Price][]) : undefined;
  },
  fault(key, given) {
    const wrong = isMapping(given) ? Object.entries(given).find(([, value]) => !price.read(value)) : undefined;
    return wrong && faultOf(price, `${key}.${oneLine(wrong[0], 60)}`, wrong[1]);
  },
  innerPath(rest) {
    const field = rest.slice(rest.lastIndexOf('.') + 1);
    return Object.hasOwn(PRICE_FIELDS, field) && field !== rest ? [rest.slice(0, -field.length - 1), field] : [rest];
  },
};

const texts: type.SettingType<Record<string, string>> = {
  expected: 'a mapping of names to text',
  read: (given) =>
    isMapping(given) && Object.values(given).every((value) => typeof value !== 'object')
      ? Object.fromEntries(Object.entries(given).map(([key, value]) => [key, String(value)]))
      : undefined,
};

/** Stands for a secret in a server's settings, with an optional default after `:-`. */
export const REFERENCE = /\$\{([a-z_]\w*)(?::-([^}]*))?\}/gi;

/** The shape that MCP clients share, so that a server's own instructions can be pasted in. */
export const mcpServer = record(
  {
    command: [type.command, []],
    args: [type.command, []],
    env: [texts, {}],
    url: [type.optional(type.word), null],
    headers: [texts, {}],
    type: [type.optional(type.choice('stdio', 'http', 'sse')), null],
  },
  ({ command, url, env, headers }) => {
    if (Boolean(command[0]) === Boolean(url)) return 'needs either a `command` or a `url`';
    if (url && !/^(https?:\/\/|\$\{)/.test(url)) return 'needs a `url` that starts with https:// or http://';
    const [plain] =
      Object.entries({ ...env, ...headers }).find(([key, text]) => !text.match(REFERENCE) && looksSecret(key, text)) ??
      [];
    return plain && `would put ${plain} into git: store it with \`selfsame secret set NAME\`, and write "\${NAME}"`;
  },
);
export type McpServer = type.ValueOf<typeof mcpServer>;

/** The first name in the settings that stands for no engine. */
function danglingName(settings: Settings): SettingFault | undefined {
  const known = [...settings.engines.keys(), ...ENGINE_KINDS];
  const noEngine = (where: string, given: string) =>
    `\`${where}\` names \`${given}\`, which is neither in \`engines\` nor a kind of engine. Did you mean \`${nearest(given, known)}\`?`;
  const stray = settings['engine.fallback'].find((each) => !known.includes(each));
  if (stray) return ['engine.fallback', noEngine('engine.fallback', stray)];
  for (const [kind, own] of settings.kinds) {
    if (own.engine && !known.includes(own.engine)) return ['kinds', noEngine(`kinds.${kind}.engine`, own.engine)];
  }
  return undefined;
}

const table = {
  'engine.kind': setting(
    type.choice(...ENGINE_KINDS),
    'claude',
    'What runs the model: claude, codex, acp, api, command or demo.',
  ),
  'engine.model': setting(
    type.word,
    DEFAULT_MODEL,
    "Pinned, because a CLI's own default can be its dearest model. An engine passes over another vendor's.",
  ),
  'engine.command': setting(
    type.command,
    [],
    'Program and arguments: what `command` or `acp` runs, or where `claude` or `codex` is.',
  ),
  'engine.env': setting(
    type.listOf(type.variable),
    [],
    'Secrets or variables that the engine gets in every wake. An API key is billed only if it is passed.',
  ),
  'engine.provider': setting(
    type.optional(type.choice(...PROVIDERS)),
    null,
    'For api: anthropic, openai or compatible. If empty, it follows from the URL and the model.',
  ),
  'engine.url': setting(
    type.optional(type.server),
    null,
    "For api: the server, if it is not the provider's own. For acp and command: one that the program needs.",
  ),
  'engine.key': setting(
    type.optional(type.variable),
    null,
    'For api: the secret that holds its key. If empty, a stored ANTHROPIC_API_KEY or OPENAI_API_KEY, or none for compatible.',
  ),
  'engine.fallback': setting(
    type.listOf(name),
    [],
    'What takes over, in order, when an engine is limited, logged out or otherwise unusable: names from `engines`, or kinds.',
  ),
  engines: setting(named(engine), {}, 'More engines, by name, each with the fields of `engine` but for fallback.'),
  prices: setting(
    prices,
    {},
    'MODEL: free, or {input, output, cacheRead, cacheWrite} in dollars for a million tokens. These outrank list prices.',
  ),
  'tools.web': setting(type.flag, true, "The engine's web search and fetch."),
  'tools.allow': setting(type.listOf(type.word), [], "More of the engine's own tools, such as NotebookEdit."),
  'tools.deny': setting(
    type.listOf(type.word),
    [],
    'Tools or uses of them to deny, such as "Bash(git push --force:*)".',
  ),
  'tools.mcp': setting(named(mcpServer), {}, 'MCP servers for work wakes, by name. See `tool add`.'),
  'tools.skills': setting(type.listOf(type.folder), [], 'Skills for work wakes: folders that hold a SKILL.md.'),
};

declare module '../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<typeof table> {}
}

export const ENGINE_SETTINGS: SettingsDeclaration = { table, check: danglingName, before: 'kinds' };
