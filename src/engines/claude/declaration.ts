import type { EngineDeclaration } from '../shared/declaration.ts';
import { claudeDriver } from './engine.ts';
import { installedTools } from './installed.ts';
import { API_KEY, FOLDER_VARIABLES, SUBSCRIPTION_TOKEN } from './login.ts';
import { isConsoleLogin } from './store.ts';
import { ANTHROPIC_MODELS, CLAUDE_CODE } from './vendor.ts';

export const claude: EngineDeclaration & { models: typeof ANTHROPIC_MODELS } = {
  kind: 'claude',
  offer: {
    label: CLAUDE_CODE.title,
    hint: (found) => found.claude ?? 'not installed yet',
    billing: {
      key: API_KEY,
      isLoginMetered: isConsoleLogin,
      token: { name: SUBSCRIPTION_TOKEN, command: 'claude setup-token' },
    },
    installedTools,
  },
  driver: claudeDriver,
  fetchesSteering: true,
  cli: CLAUDE_CODE,
  footprint: {
    credentialsInHome: ['.claude', '.claude.json', '.claude.json.backup'],
    credentialsInConfig: ['anthropic'],
    folderVariables: FOLDER_VARIABLES,
    configFolders: ['anthropic'],
    preferenceDomains: ['com.anthropic.claudecode'],
    modelServers: [
      /^api\.anthropic\.(com|ai)$/,
      /^(oauth2|([\w-]+-)?aiplatform)\.googleapis\.com$/,
      /^(bedrock(-runtime)?|sts)\.[\w-]+\.amazonaws\.com$/,
    ],
  },
  obeyedFiles: ['CLAUDE.md', 'CLAUDE.local.md', '.claude', '.mcp.json'],
  keys: [API_KEY, 'ANTHROPIC_AUTH_TOKEN', SUBSCRIPTION_TOKEN],
  getsUnusedKeys: true,
  accessVariables(passed) {
    const isOnCloud = passed.some((name) => name.startsWith('CLAUDE_CODE_USE_'));
    return [/^(ANTHROPIC|CLAUDE)_/, ...(isOnCloud ? [/^(AWS|GOOGLE|CLOUD_ML|VERTEX)_/] : [])];
  },
  models: ANTHROPIC_MODELS,
  hasGateway: (_engine, { passed }) => passed.includes('ANTHROPIC_BASE_URL'),
};
