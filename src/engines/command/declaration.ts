import type { EngineDeclaration } from '../shared/declaration.ts';
import { commandDriver } from './engine.ts';

export const command: EngineDeclaration = {
  kind: 'command',
  offer: { label: 'A command of your own', hint: () => 'gets the briefing on stdin', omitsGaps: true },
  driver: commandDriver,
  anyProgram: { known: [] },
  // The program may use any model, so these are the well-known servers that no other engine declares.
  footprint: {
    modelServers: [
      /^api\.(deepseek|groq|cerebras|githubcopilot)\.(com|ai)$/,
      /^api\.(mistral|x|fireworks|moonshot|z)\.ai$/,
      /^(api\.together\.xyz|openrouter\.ai)$/,
    ],
    serverVariables: [/_(BASE_URL|API_BASE)$/, /^OLLAMA_HOST$/],
  },
  noModel: { shown: null },
};
