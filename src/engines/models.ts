import { knownAgent } from './acp/agents.ts';
import type { EngineSettings, Provider } from './settings.ts';
import { DEFAULT_MODEL } from './settings.ts';

type Maker = 'anthropic' | 'openai' | 'google';
type Wish = Pick<EngineSettings, 'kind' | 'model' | 'provider' | 'url'> & { command?: string[] };

const USUAL = { anthropic: DEFAULT_MODEL, openai: 'gpt-6-sol', google: null };
/** What a home's settings say if its owner chose no model. Older homes have the second written in. */
const UNCHOSEN = [USUAL.anthropic, 'claude-sonnet-4-6'];
/** The current model of each line, and what its older ones are called. The first that matches counts. */
const SUCCESSORS: [RegExp, string][] = [
  [/^claude-(.*-)?sonnet/, USUAL.anthropic],
  [/^claude-(.*-)?opus/, 'claude-opus-5-5'],
  [/^claude-(.*-)?haiku/, 'claude-haiku-5-5'],
  [/^(gpt-|o)\d.*-(mini|nano|luna)/, 'gpt-6-luna'],
  [/^(gpt-|o)\d/, USUAL.openai],
];
const NAMES: [RegExp, Maker][] = [
  [/^(claude|sonnet|opus|haiku)\b/i, 'anthropic'],
  [/^(gpt-\d|o\d|codex)/i, 'openai'],
  [/^gemini\b/i, 'google'],
];

export const makerOf = (model: string | null) => NAMES.find(([pattern]) => pattern.test(model ?? ''))?.[1];

export function providerOf({ provider, url, model }: Omit<Wish, 'kind'>): Provider {
  const isOpenAI = model && (makerOf(model) ?? 'openai') === 'openai';
  return provider ?? (url ? 'compatible' : isOpenAI ? 'openai' : 'anthropic');
}

/** Whose models an engine runs, if only one maker's. */
function makerFor(engine: Wish): Maker | undefined {
  if (engine.kind === 'acp') return knownAgent(engine.command ?? [])?.maker;
  const name = engine.kind === 'api' ? providerOf(engine) : engine.kind;
  return ({ claude: 'anthropic', anthropic: 'anthropic', codex: 'openai', openai: 'openai' } as Record<string, Maker>)[
    name
  ];
}

/** The model that is asked for. Null leaves it to the engine. */
export function modelOf(engine: Wish): string | null {
  if (engine.kind === 'command' || engine.kind === 'demo') return engine.kind === 'demo' ? 'scripted, no model' : null;
  const maker = makerFor(engine);
  return engine.model ?? (maker ? USUAL[maker] : null);
}

/**
 * Whether `engine.model` is left over from another engine, so that changing the kind is enough. Behind a gateway any model
 * may be meant, unless it is only the one that every new home is given.
 */
export function isLeftOver(engine: Wish, hasGateway: boolean): boolean {
  const { kind, model } = engine;
  const [own, theirs] = [makerFor(engine), makerOf(model)];
  const isUnchosen = UNCHOSEN.includes(model ?? '');
  if (!own) return kind === 'acp' && (isUnchosen || model === USUAL.openai);
  if (hasGateway && !isUnchosen) return false;
  // Only Claude Code knows short names such as `opus`.
  const isShort = kind === 'api' && theirs === 'anthropic' && !model?.startsWith('claude-');
  return isShort || (theirs !== undefined && theirs !== own);
}

/** 4.6 for `claude-sonnet-4-6`, and 4 for `claude-opus-4-20250514`. */
function versionOf(model: string): number {
  const [, major, minor = 0] = /(\d+)(?:[.-](\d)(?!\d))?/.exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

/** The newer model of the same line, if the engine runs its maker's. */
export function successorOf(engine: Wish): string | undefined {
  const { model } = engine;
  if (!model || makerFor(engine) !== makerOf(model)) return undefined;
  const current = SUCCESSORS.find(([line]) => line.test(model))?.[1];
  return current && versionOf(model) < versionOf(current) ? current : undefined;
}

/** Whether its thinking is tied to all that came before it, as from Fable 5.1, Opus 5.5 and Sonnet 5.5 on. */
export function bindsThinking(model: string): boolean {
  return /claude-(fable|opus|sonnet)-/.test(model) && versionOf(model) > 5;
}
