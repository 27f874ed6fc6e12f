import { ENGINE_KINDS, engine, PROVIDERS, prices, server, wakeKind } from './engine-settings.ts';
import { network } from './network-setting.ts';
import { name, named } from './record-types.ts';
import * as type from './types.ts';
import { action, mcpServer, origin, remote } from './work-settings.ts';

/** The version of the files in a home. A home with a higher number is refused. */
export const FORMAT = 1;

interface Setting<T> {
  type: type.SettingType<T>;
  /** As it is written in the file. */
  default: unknown;
  help: string;
}

function setting<T>(kind: type.SettingType<T>, fallback: unknown, help: string): Setting<T> {
  return { type: kind, default: fallback, help };
}

const { optional, listOf } = type;

/** Every setting. The commented file, the checks and the reference all come from here. */
export const SETTINGS = {
  format: setting(type.count, FORMAT, 'The version of the files in this home. Leave it as it is.'),
  timezone: setting(type.zone, 'UTC', 'The IANA zone for days, months and active hours.'),

  'engine.kind': setting(
    type.choice(...ENGINE_KINDS),
    'claude',
    'What runs the model: claude, codex, acp, api, command or demo.',
  ),
  'engine.model': setting(
    type.word,
    'claude-sonnet-5-5',
    "Pinned, because a CLI's own default can be its dearest model. An engine passes over another vendor's.",
  ),
  'engine.command': setting(
    type.command,
    [],
    'Program and arguments: what `command` or `acp` runs, or where `claude` or `codex` is.',
  ),
  'engine.env': setting(
    listOf(type.variable),
    [],
    'Secrets or variables that the engine gets in every wake. An API key is billed only if it is passed.',
  ),
  'engine.provider': setting(
    optional(type.choice(...PROVIDERS)),
    null,
    'For api: anthropic, openai or compatible. If empty, it follows from the URL and the model.',
  ),
  'engine.url': setting(
    optional(server),
    null,
    "For api: the server, if it is not the provider's own. For acp and command: one that the program needs.",
  ),
  'engine.key': setting(
    optional(type.variable),
    null,
    'For api: the secret that holds its key. If empty, a stored ANTHROPIC_API_KEY or OPENAI_API_KEY, or none for compatible.',
  ),
  'engine.fallback': setting(
    listOf(name),
    [],
    'What takes over, in order, when an engine is limited, logged out or otherwise unusable: names from `engines`, or kinds.',
  ),
  engines: setting(named(engine), {}, 'More engines, by name, each with the fields of `engine` but for fallback.'),
  kinds: setting(
    named(wakeKind),
    {},
    'For a kind of wake, such as talk or fold: its own engine, model, usd and timeout.',
  ),
  prices: setting(
    prices,
    {},
    'MODEL: free, or {input, output, cacheRead, cacheWrite} in dollars for a million tokens. These outrank list prices.',
  ),

  'wake.scheduled': setting(type.flag, true, 'If false, the daemon starts no wake, routine or night.'),
  'wake.min': setting(type.duration, '10m', 'The soonest that the agent may ask to wake again.'),
  'wake.max': setting(type.duration, '24h', 'The latest that it may ask for.'),
  'wake.default': setting(
    type.duration,
    '1h',
    'The gap when it has work and asks for nothing; kept within min and max.',
  ),
  'wake.idle': setting(type.duration, '8h', 'Wakes that change nothing back off to this gap, even past max.'),
  'wake.timeout': setting(type.duration, '20m', 'The longest that one wake may run.'),
  'wake.hours': setting(
    optional(type.hours),
    null,
    'Active hours, such as 08:00-22:00. Your messages and directives wake it at any hour.',
  ),
  'wake.days': setting(listOf(type.day), [], 'Active days, such as [mon, tue, wed, thu, fri]. Empty means every day.'),

  'budget.wake.usd': setting(type.dollars, 1.5, 'Dollars for one wake, at list prices, also on a subscription.'),
  'budget.wake.tokens': setting(type.count, '5M', 'Tokens for one wake: input, cached and output together.'),
  'budget.day.usd': setting(type.dollars, 10, 'Dollars a day.'),
  'budget.day.tokens': setting(type.count, '30M', 'Tokens a day.'),
  'budget.day.wakes': setting(type.count, 24, 'Wakes a day.'),
  'budget.day.minutes': setting(type.amount, 240, 'Minutes of engine time a day.'),
  'budget.month.usd': setting(type.dollars, 200, 'Dollars a calendar month.'),
  'budget.night.usd': setting(type.dollars, 3, "Dollars for one night's folds and dream, within the day's."),
  'budget.keep.owner': setting(type.share, '10%', "The share of each day's caps kept for answering you."),
  'budget.keep.night': setting(type.share, '10%', "The share of each day's caps kept for the night."),
  'budget.keep.plan': setting(
    type.share,
    '30%',
    "The share of each of a subscription's windows that the agent's own wakes leave for you.",
  ),
  'budget.overage': setting(
    type.flag,
    false,
    'Let wakes use paid extra usage or credits once a subscription is used up.',
  ),
  'budget.pace': setting(type.flag, true, "Spread the agent's own wakes over the day, and over a subscription's week."),

  'night.at': setting(type.timeOfDay, '03:00', 'When the daemon runs the night, or off.'),
  'night.batches': setting(type.count, 6, 'The most fold wakes in one night. With 0, nothing is folded.'),
  'night.batch': setting(type.batchSize, '128KB', 'The size of the material that one fold wake is given.'),
  'night.loss': setting(type.share, '10%', 'The share of the notes that one night may delete or gut.'),
  'night.dream': setting(type.flag, true, 'Whether it dreams after a day in which something happened.'),
  'night.stale': setting(type.duration, '180d', 'The audit names notes that have not been updated for this long.'),
  'night.tests': setting(
    listOf(type.word),
    [],
    'Shell commands to run each night, in the sandbox, on a copy of the home.',
  ),
  'night.timeout': setting(type.duration, '10m', 'The longest that one of those, or a sync, may run.'),
  'sync.remote': setting(
    optional(remote),
    null,
    "Where each night, or each day of a life, pushes the home: a git URL, a path, or a remote's name.",
  ),
  'bifrost.remote': setting(
    optional(remote),
    null,
    'The git repository through which buds and kin send notes. Not the same as sync.remote.',
  ),
  'bifrost.poll': setting(type.duration, '1m', 'How often the daemon looks there.'),
  'bifrost.quiesce': setting(type.gap, '2m', "How long the night waits for a bud's wake to end."),
  'backup.folder': setting(optional(type.folder), null, "Where backups go. If empty, beside the keeper's key."),
  'backup.keep': setting(type.count, 7, 'How many backups are kept. With 0, none is made.'),

  'ritual.enabled': setting(type.flag, false, 'Whether it keeps bets, which the runtime has it review.'),
  'ritual.slots': setting(listOf(name), ['product', 'content', 'platform'], 'The slots, each for one bet.'),
  'ritual.interval': setting(
    type.gap,
    '1d',
    "The least time from a slot's draw, and from its answer, to its next draw. With 0s, any wake may draw it.",
  ),
  'ritual.arm': setting(type.positive, 2, 'The count at which a slot is armed.'),
  'ritual.deferrals': setting(type.count, 2, 'How often in a row an armed review may be deferred.'),
  'ritual.lenses': setting(
    type.positive,
    2,
    'The fresh lenses that reject a candidate. Two reused ones may stand in for one, if it is not the only one.',
  ),
  'tasks.lease': setting(type.duration, '2h', 'How long a claim of a task lasts.'),
  'tasks.keep': setting(type.duration, '14d', 'How long a closed task stays whole, before it is compacted to a line.'),

  'life.enabled': setting(
    type.flag,
    false,
    'Whether it lives days, in place of work wakes. See `init --template life`.',
  ),
  'life.min': setting(type.lifespan, 15, 'The fewest days that a life may have. A change applies from the next birth.'),
  'life.max': setting(type.lifespan, 45, 'The most days.'),
  'life.psyche': setting(
    listOf(name),
    ['identity', 'memories', 'reflections', 'development-log', 'age', 'dreams', 'experiences'],
    'The files in psyche/, without .md. The runtime writes age, and adds to dreams.',
  ),
  'life.briefing': setting(
    type.batchSize,
    '96KB',
    "The size of the psyche in a day's briefing. What does not fit is named.",
  ),
  'life.dreams': setting(type.count, 5, 'It dreams before each day whose number is a multiple of this. With 0, never.'),
  'life.pace': setting(type.gap, '1d', "The daemon's gap between two days. `life run` leaves none."),
  'life.generations': setting(type.count, 1, 'The last generation that the daemon begins.'),

  'limits.kernel': setting(type.size, '16KB', 'The size of MEMORY.md.'),
  'limits.principles': setting(type.size, '32KB', 'The size of principles.md.'),
  'limits.index': setting(type.indexSize, '8KB', "The size at which an area's index splits into parts."),
  'limits.directives': setting(type.size, '32KB', 'The size of all open directives together.'),
  'limits.working': setting(type.size, '8KB', 'The size of working.md.'),
  'limits.file': setting(type.size, '2MB', 'The size of any one file that is committed.'),
  'limits.wake': setting(type.size, '20MB', 'The size of all files that one wake lands.'),
  'limits.files': setting(type.count, 1000, 'The number of files that one wake lands.'),
  'limits.deletions': setting(type.count, 20, 'The number of files that one wake deletes. Moves do not count.'),

  'gate.harmless': setting(listOf(type.word), [], 'Exact strings that look like secrets and are not.'),
  transcripts: setting(type.choice('home', 'local'), 'home', 'home commits them; local keeps them on this machine.'),

  'search.semantic': setting(
    type.semantic,
    'off',
    'Also search by meaning: local (see `models install`), or the URL of an OpenAI-compatible server.',
  ),
  'search.model': setting(
    optional(type.word),
    null,
    'The embedding model. If empty, Xenova/all-MiniLM-L6-v2 for local, and nomic-embed-text for a URL.',
  ),
  'search.key': setting(optional(type.variable), null, "The secret that holds that server's API key, if it needs one."),
  'search.rerank': setting(
    type.flag,
    true,
    'With search.semantic, reorder the best hits by the local reranker, if that is installed.',
  ),

  workspaces: setting(named(origin), {}, 'Repositories that it works on, as NAME: ORIGIN. See `workspace add`.'),
  actions: setting(named(action), {}, 'Commands that only the runtime runs, holding their secrets. See `action add`.'),

  'tools.web': setting(type.flag, true, "The engine's web search and fetch."),
  'tools.allow': setting(listOf(type.word), [], "More of the engine's own tools, such as NotebookEdit."),
  'tools.deny': setting(listOf(type.word), [], 'Tools or uses of them to deny, such as "Bash(git push --force:*)".'),
  'tools.mcp': setting(named(mcpServer), {}, 'MCP servers for work wakes, by name. See `tool add`.'),
  'tools.skills': setting(listOf(type.folder), [], 'Skills for work wakes: folders that hold a SKILL.md.'),

  'sandbox.mode': setting(
    type.choice('auto', 'required', 'off'),
    'auto',
    'auto starts no program without the sandbox. required also refuses an engine inside selfsame. off never uses it.',
  ),
  'sandbox.write': setting(
    listOf(type.folder),
    [],
    'Other folders that a wake may write, and sockets that it may use.',
  ),
  'sandbox.read': setting(
    listOf(type.folder),
    [],
    'Files and folders of yours that a wake may read. It sees only your tools otherwise.',
  ),
  'sandbox.hide': setting(
    listOf(type.folder),
    [],
    'Files and folders to hide, in the system or in what you have opened.',
  ),
  'sandbox.network': setting(
    network,
    'open',
    'open is the public internet. A list, such as [open, "localhost:5432"], says all that is allowed. Or off, or unrestricted.',
  ),

  'chat.replies': setting(
    type.count,
    50,
    "Replies a day in chat. They use the day's dollars, tokens and minutes, and none of its wakes.",
  ),
  'chat.routines': setting(listOf(name), [], 'The routines that a chat may nudge. It can never nudge the main agent.'),
  'telegram.owner': setting(
    optional(type.userId),
    null,
    'The one Telegram user whom the bot hears. `telegram setup` sets it.',
  ),
  'telegram.apiRoot': setting(server, 'https://api.telegram.org', 'The Bot API server.'),
  'web.port': setting(type.port, 'auto', 'Where the daemon serves the dashboard. auto picks a port and keeps to it.'),
  'web.hosts': setting(listOf(type.hostName), [], 'Names under which a tunnel or a proxy may pass requests on to it.'),

  'alerts.webhook': setting(
    optional(type.address),
    null,
    'A URL that gets each alert as JSON, or env:NAME to hold it.',
  ),
  'alerts.command': setting(type.command, [], 'Program and arguments that get each alert on stdin.'),
  'alerts.deadman': setting(optional(type.address), null, 'A URL that is pinged while all is well, or env:NAME.'),
  'alerts.stall': setting(type.duration, '2m', 'How long without progress before the watchdog steps in.'),
};

export type SettingKey = keyof typeof SETTINGS;
export type Settings = { [K in SettingKey]: (typeof SETTINGS)[K] extends Setting<infer T> ? T : never };

export const SETTING_KEYS = Object.keys(SETTINGS) as SettingKey[];

export function isSettingKey(key: string): key is SettingKey {
  return Object.hasOwn(SETTINGS, key);
}

/** A name with settings under it, such as `budget.day`. */
export function isSettingGroup(key: string): boolean {
  return SETTING_KEYS.some((known) => known.startsWith(`${key}.`));
}

/** For a key such as `actions.deploy.approve`: the setting that it lies in, and its path inside. */
export function splitInnerKey(key: string): [SettingKey, string[]] | undefined {
  const outer = SETTING_KEYS.find((known) => SETTINGS[known].type.innerPath && key.startsWith(`${known}.`));
  return outer && [outer, SETTINGS[outer].type.innerPath?.(key.slice(outer.length + 1)) ?? []];
}
