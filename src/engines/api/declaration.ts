import { isShortName } from '../claude/vendor.ts';
import type { EngineDeclaration } from '../shared/declaration.ts';
import { apiDriver } from './engine.ts';
import { billedKey, keyOf, PROVIDERS, providerOf } from './providers.ts';

export const api: EngineDeclaration = {
  kind: 'api',
  offer: {
    label: "A model's API",
    hint: () => 'Anthropic, OpenAI, Ollama or llama.cpp; needs no agent CLI',
    withoutUrl: Object.values(PROVIDERS).flatMap(({ models }) => models ?? []),
  },
  driver: apiDriver,
  fetchesSteering: true,
  runtimeKey: { name: keyOf, billed: billedKey },
  modelsFor: (engine) => PROVIDERS[providerOf(engine)].models,
  hasGateway: (engine, { passed }) => Boolean(engine.url) || passed.includes(PROVIDERS[providerOf(engine)].urlFrom),
  refusesModel: (engine) => providerOf(engine) !== 'compatible' && isShortName(engine.model ?? ''),
};
