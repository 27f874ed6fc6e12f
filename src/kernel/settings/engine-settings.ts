import { nearest, oneLine } from '../../base/text/text.ts';
import { faultOf, isMapping, name, record } from './record-types.ts';
import * as type from './types.ts';

const { listOf, optional, scalar } = type;

export const ENGINE_KINDS = ['claude', 'codex', 'acp', 'api', 'command', 'demo'] as const;
export type EngineKind = (typeof ENGINE_KINDS)[number];

export const PROVIDERS = ['anthropic', 'openai', 'compatible'] as const;
export type Provider = (typeof PROVIDERS)[number];

/** The kinds of wake that `kinds` may name. */
export const WAKE_KINDS = [
  'work',
  'talk',
  'routine',
  'fold',
  'dream',
  'critic',
  'compare',
  'chat',
  'day',
  'vault',
] as const;

export const server = scalar('an http(s) URL, such as http://localhost:11434/v1', (text) =>
  /^https?:\/\//.test(text) && URL.canParse(text) ? text.replace(/\/+$/, '') : undefined,
);

/** The same fields as `engine`, but for its fallback. */
export const engine = record({
  kind: [type.choice(...ENGINE_KINDS), ''],
  model: [optional(type.word), null],
  command: [type.command, []],
  env: [listOf(type.variable), []],
  provider: [optional(type.choice(...PROVIDERS)), null],
  url: [optional(server), null],
  key: [optional(type.variable), null],
});
export type EngineSettings = type.ValueOf<typeof engine>;

export const wakeKind = record({
  engine: [optional(name), null],
  model: [optional(type.word), null],
  usd: [optional(type.dollars), null],
  timeout: [optional(type.duration), null],
});

const PRICE_FIELDS = {
  input: [type.dollars, ''],
  output: [type.dollars, ''],
  cacheRead: [optional(type.dollars), null],
  cacheWrite: [optional(type.dollars), null],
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

interface Names {
  'engine.fallback': string[];
  engines: Map<string, EngineSettings>;
  kinds: Map<string, type.ValueOf<typeof wakeKind>>;
}

/** The first name in these settings that stands for nothing. */
export function danglingName(settings: Names): [key: keyof Names, fault: string] | undefined {
  const known = [...settings.engines.keys(), ...ENGINE_KINDS];
  const noEngine = (where: string, given: string) =>
    `\`${where}\` names \`${given}\`, which is neither in \`engines\` nor a kind of engine. Did you mean \`${nearest(given, known)}\`?`;
  const stray = settings['engine.fallback'].find((each) => !known.includes(each));
  if (stray) return ['engine.fallback', noEngine('engine.fallback', stray)];
  for (const [kind, own] of settings.kinds) {
    if (!WAKE_KINDS.some((each) => each === kind))
      return ['kinds', `\`${kind}\` in \`kinds\` is not a kind of wake. There are: ${WAKE_KINDS.join(', ')}.`];
    if (own.engine && !known.includes(own.engine)) return ['kinds', noEngine(`kinds.${kind}.engine`, own.engine)];
  }
  return undefined;
}
