import { nearest } from '../base/text/text.ts';
import { name, named, record } from '../kernel/settings/record-types.ts';
import {
  type SettingFault,
  type Settings,
  type SettingsDeclaration,
  setting,
  type ValuesOf,
} from '../kernel/settings/table.ts';
import * as type from '../kernel/settings/types.ts';
import { PROVIDER_NAMES } from './api/loop/protocol.ts';
import { PROVIDERS } from './api/providers.ts';
import { type Declarations, type EngineList, kindsOf } from './declared.ts';
import { mcpServer } from './shared/mcp-setting.ts';
import { prices } from './shared/price-setting.ts';

const PROVIDER_KEYS = Object.values(PROVIDERS).flatMap(({ key }) => key ?? []);

const oneOf = (names: readonly string[]) => `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;

/** The first name in the settings that stands for no engine. */
function danglingName(settings: Settings, kinds: string[]): SettingFault | undefined {
  const known = [...settings.engines.keys(), ...kinds];
  const noEngine = (where: string, given: string) =>
    `\`${where}\` names \`${given}\`, which is neither in \`engines\` nor a kind of engine. Did you mean \`${nearest(given, known)}\`?`;
  const stray = settings['engine.fallback'].find((each) => !known.includes(each));
  if (stray) return ['engine.fallback', noEngine('engine.fallback', stray)];
  for (const [kind, own] of settings.kinds) {
    if (own.engine && !known.includes(own.engine)) return ['kinds', noEngine(`kinds.${kind}.engine`, own.engine)];
  }
  return undefined;
}

function tableFor(engines: EngineList) {
  const [first] = engines;
  const kinds = kindsOf(engines);
  const quoted = (some: Declarations) => some.map(({ kind }) => `\`${kind}\``);
  const runners = quoted(engines.filter(({ anyProgram }) => anyProgram))
    .reverse()
    .join(' or ');
  const clis = quoted(engines.filter(({ cli }) => cli)).join(' or ');
  // The same fields as `engine`, but for its fallback.
  const namedEngine = record({
    kind: [type.choice(...kinds), ''],
    model: [type.optional(type.word), null],
    command: [type.command, []],
    env: [type.listOf(type.variable), []],
    provider: [type.optional(type.choice(...PROVIDER_NAMES)), null],
    url: [type.optional(type.server), null],
    key: [type.optional(type.variable), null],
  });
  return {
    'engine.kind': setting(type.choice(...kinds), first.kind, `What runs the model: ${oneOf(kinds)}.`),
    'engine.model': setting(
      type.word,
      first.models.usual,
      "Pinned, because a CLI's own default can be its dearest model. An engine passes over another vendor's.",
    ),
    'engine.command': setting(type.command, [], `Program and arguments: what ${runners} runs, or where ${clis} is.`),
    'engine.env': setting(
      type.listOf(type.variable),
      [],
      'Secrets or variables that the engine gets in every wake. An API key is billed only if it is passed.',
    ),
    'engine.provider': setting(
      type.optional(type.choice(...PROVIDER_NAMES)),
      null,
      `For api: ${oneOf(PROVIDER_NAMES)}. If empty, it follows from the URL and the model.`,
    ),
    'engine.url': setting(
      type.optional(type.server),
      null,
      "For api: the server, if it is not the provider's own. For acp and command: one that the program needs.",
    ),
    'engine.key': setting(
      type.optional(type.variable),
      null,
      `For api: the secret that holds its key. If empty, a stored ${oneOf(PROVIDER_KEYS)}, or none for compatible.`,
    ),
    'engine.fallback': setting(
      type.listOf(name),
      [],
      'What takes over, in order, when an engine is limited, logged out or otherwise unusable: names from `engines`, or kinds.',
    ),
    engines: setting(
      named(namedEngine),
      {},
      'More engines, by name, each with the fields of `engine` but for fallback.',
    ),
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
}

declare module '../kernel/settings/table.ts' {
  interface Settings extends ValuesOf<ReturnType<typeof tableFor>> {}
}

export function engineSettings(engines: EngineList): SettingsDeclaration {
  return { table: tableFor(engines), check: (settings) => danglingName(settings, kindsOf(engines)), before: 'kinds' };
}
