import { basename } from 'node:path';
import type { EngineDeclaration } from '../shared/declaration.ts';
import { KNOWN_AGENTS, knownAgent } from './agents.ts';
import { acpDriver } from './engine.ts';
import { GOOGLE_MODELS } from './vendor.ts';

const KEYS = ['GEMINI_API_KEY'];

export const acp: EngineDeclaration = {
  kind: 'acp',
  offer: {
    label: 'Gemini CLI, opencode or another ACP agent',
    hint: (found) => found.gemini ?? found.opencode ?? 'none found',
    command(found) {
      const agent = KNOWN_AGENTS.find(({ vendor }) => found[vendor.program]);
      return agent ? [agent.vendor.program, agent.word] : [];
    },
  },
  driver: acpDriver,
  anyProgram: { known: KNOWN_AGENTS.map(({ vendor }) => vendor) },
  idParts: ({ command, model }) => [basename(command[0] ?? ''), model],
  footprint: {
    credentialsInHome: ['.gemini'],
    credentialsInConfig: ['opencode'],
    credentialsInData: ['opencode'],
    configFolders: ['opencode'],
    modelServers: [/^generativelanguage\.googleapis\.com$/, /^(opencode\.ai|models\.dev)$/],
  },
  obeyedFiles: ['GEMINI.md', '.gemini', 'opencode.json', 'opencode.jsonc', '.opencode', '.cursor', '.cursorrules'],
  keys: KEYS,
  keysFor: ({ command }) => (knownAgent(command)?.models ? KEYS : []),
  accessVariables: () => [/^GEMINI_/],
  models: GOOGLE_MODELS,
  modelsFor: ({ command }) => knownAgent(command)?.models,
  // An agent that runs anyone's models has its own names for them, so another engine's default means nothing to it.
  refusesModel: ({ model }, defaults) => defaults.includes(model ?? ''),
};
