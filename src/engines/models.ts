import type { EngineSettings, Provider } from '../home/engine-settings.ts';
import { SETTINGS } from '../home/setting-table.ts';
import { knownAgent } from './acp-agents.ts';

type Maker = 'anthropic' | 'openai' | 'google';
type Wish = Pick<EngineSettings, 'kind' | 'model' | 'provider' | 'url'> & { command?: string[] };

const USUAL = { anthropic: String(SETTINGS['engine.model'].default), openai: 'gpt-6-sol', google: null };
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
  if (!own) return kind === 'acp' && (model === USUAL.anthropic || model === USUAL.openai);
  if (hasGateway && model !== USUAL.anthropic) return false;
  // Only Claude Code knows short names such as `opus`.
  const isShort = kind === 'api' && theirs === 'anthropic' && !model?.startsWith('claude-');
  return isShort || (theirs !== undefined && theirs !== own);
}
