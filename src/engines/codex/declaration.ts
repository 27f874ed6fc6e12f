import type { EngineDeclaration } from '../shared/declaration.ts';
import { text } from '../shared/json.ts';
import { codexDriver } from './engine.ts';
import { BASE_URL, KEYS, ownProvider } from './login.ts';
import { isKeyLogin } from './store.ts';
import { CODEX, OPENAI_MODELS } from './vendor.ts';

export const codex: EngineDeclaration = {
  kind: 'codex',
  offer: {
    label: CODEX.title,
    hint: (found) => found.codex ?? 'not installed yet',
    billing: { key: 'OPENAI_API_KEY', isLoginMetered: isKeyLogin },
  },
  driver: codexDriver,
  fetchesSteering: true,
  cli: CODEX,
  footprint: {
    credentialsInHome: ['.codex'],
    folderVariables: ['CODEX_HOME'],
    // Codex does not start unless it can look for its managed settings.
    preferenceDomains: ['com.openai.codex'],
    modelServers: [/^api\.openai\.(com|ai)$/, /^[\w-]+\.(openai|services\.ai)\.azure\.com$/],
  },
  obeyedFiles: ['AGENTS.md', 'AGENTS.override.md', '.codex', '.agents'],
  keys: KEYS,
  providerKey: (context) => text(ownProvider(context)?.settings.env_key) || undefined,
  accessVariables: () => [/^(OPENAI|CODEX)_/],
  models: OPENAI_MODELS,
  hasGateway: (_engine, context) => Boolean(ownProvider(context)) || context.passed.includes(BASE_URL),
};
