// Whose API the api engine calls, and with which key.
import { GOOGLE_MODELS } from '../acp/vendor.ts';
import { ANTHROPIC_MODELS } from '../claude/vendor.ts';
import { OPENAI_MODELS } from '../codex/vendor.ts';
import type { EngineConfig, EngineSettings, ModelFamily } from '../shared/declaration.ts';
import { PROVIDER_NAMES, type Provider } from './loop/protocol.ts';

interface ProviderFacts {
  url?: string;
  /** The variable that gives another URL. */
  urlFrom: string;
  key?: string;
  models?: ModelFamily;
  /** The most tokens of one response. A local server refuses a figure that its context cannot hold. */
  longest: number;
}

export const PROVIDERS: Record<Provider, ProviderFacts> = {
  anthropic: {
    url: 'https://api.anthropic.com',
    urlFrom: 'ANTHROPIC_BASE_URL',
    key: 'ANTHROPIC_API_KEY',
    models: ANTHROPIC_MODELS,
    longest: 16_000,
  },
  openai: {
    url: 'https://api.openai.com',
    urlFrom: 'OPENAI_BASE_URL',
    key: 'OPENAI_API_KEY',
    models: OPENAI_MODELS,
    longest: 16_000,
  },
  compatible: { urlFrom: 'OPENAI_BASE_URL', longest: 4096 },
};

/** Undefined for an open model, whose tool calls may arrive as plain text. */
export function familyOf(model: string): ModelFamily | undefined {
  return [ANTHROPIC_MODELS, OPENAI_MODELS, GOOGLE_MODELS].find(({ names }) => names.test(model));
}

export function providerOf({ provider, url, model }: EngineSettings): Provider {
  const isOpenAI = model && (familyOf(model) ?? OPENAI_MODELS) === OPENAI_MODELS;
  return PROVIDER_NAMES.find((name) => name === provider) ?? (url ? 'compatible' : isOpenAI ? 'openai' : 'anthropic');
}

/** The name of the engine's key. A vendor's key goes to another server only if the owner names it. */
export function keyOf(engine: EngineSettings): string | undefined {
  return engine.key ?? PROVIDERS[providerOf(engine)].key;
}

/** The same name, unless that key is merely in the shell: the owner has to store it, or name it in the settings. */
export function billedKey(engine: EngineConfig): string | undefined {
  const { home, key, env } = engine;
  const name = keyOf(engine);
  const named = [key, ...env, ...home.settings['engine.env'], ...home.storedSecrets().keys()];
  return name && named.includes(name) ? name : undefined;
}
