import { agent, modelServer } from '../support/world.ts';
import { SUBSCRIPTION, vendor } from './claude-world.ts';

const KEY = 'dummy-model-key-0123456789';

/** opencode's own settings, where it keeps its providers and their prices. */
function opencodeSettings(url) {
  const models = {
    scripted: { cost: { input: 3, output: 15, cache_read: 0.3 }, limit: { context: 200_000, output: 8000 } },
  };
  const options = { baseURL: `${url}/v1`, apiKey: KEY };
  return JSON.stringify({
    model: 'mock/scripted',
    provider: { mock: { npm: '@ai-sdk/openai-compatible', options, models } },
  });
}

/**
 * Each engine, set to a scripted model: its settings, the variables that it is passed, and its `files` in the user's
 * folder. `usd` is one scripted response at the model's published rates. `stops` says which caps bind as it runs.
 */
export const ENGINES = {
  claude: {
    settings: () => ({ kind: 'claude', command: [vendor('claude')] }),
    variables: (url) => ({ ANTHROPIC_BASE_URL: url, ...SUBSCRIPTION }),
    usd: (1000 * 2 + 200 * 2.5 + 300 * 0.1 + 50 * 10) / 1e6,
    stops: ['usd', 'tokens'],
    namesReset: true,
  },
  codex: {
    settings: () => ({ kind: 'codex', command: [vendor('codex')], model: 'gpt-5.5' }),
    variables: (url) => ({ OPENAI_BASE_URL: `${url}/v1`, CODEX_API_KEY: KEY }),
    files: () => ({ '.codex/config.toml': '[notice.model_migrations]\n"gpt-5.5" = "gpt-6-sol"\n' }),
    usd: (1200 * 5 + 300 * 0.5 + 50 * 30) / 1e6,
    stops: ['usd', 'tokens'],
    namesReset: true,
  },
  gemini: {
    settings: () => ({ kind: 'acp', command: [vendor('gemini'), '--acp'], model: 'gemini-2.5-pro' }),
    variables: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY }),
    usd: (1200 * 1.25 + 300 * 0.125 + 50 * 10) / 1e6,
    stops: ['tokens'],
  },
  opencode: {
    settings: () => ({ kind: 'acp', command: [vendor('opencode'), 'acp'] }),
    variables: () => ({ OPENCODE_DISABLE_MODELS_FETCH: '1', OPENCODE_DISABLE_DEFAULT_PLUGINS: '1' }),
    files: (url) => ({ '.config/opencode/opencode.json': opencodeSettings(url) }),
    usd: (1200 * 3 + 300 * 0.3 + 50 * 15) / 1e6,
    stops: [],
  },
  'api-anthropic': {
    settings: (url) => ({
      kind: 'api',
      provider: 'anthropic',
      url,
      model: 'claude-haiku-4-5',
      key: 'ANTHROPIC_API_KEY',
    }),
    unpassed: { ANTHROPIC_API_KEY: KEY },
    usd: (1000 * 1 + 200 * 1.25 + 300 * 0.1 + 50 * 5) / 1e6,
    stops: ['usd', 'tokens'],
    namesReset: true,
  },
  'api-openai': {
    settings: (url) => ({ kind: 'api', provider: 'openai', url, model: 'gpt-5.4-mini', key: 'OPENAI_API_KEY' }),
    unpassed: { OPENAI_API_KEY: KEY },
    usd: (1200 * 0.75 + 300 * 0.075 + 50 * 4.5) / 1e6,
    stops: ['usd', 'tokens'],
    namesReset: true,
  },
  'api-compatible': {
    settings: (url) => ({ kind: 'api', url: `${url}/v1`, model: 'local:3.2b' }),
    prices: { 'local:3.2b': { input: 1, output: 2 } },
    usd: (1500 * 1 + 50 * 2) / 1e6,
    stops: ['usd', 'tokens'],
    namesReset: true,
  },
};

/** Makes the engine ready for this world's user, and returns its settings. */
export function install(world, name, url) {
  const { settings, variables, unpassed, files, prices } = ENGINES[name];
  const passed = variables?.(url) ?? {};
  Object.assign(world.env, passed, unpassed);
  for (const [path, text] of Object.entries(files?.(url) ?? {})) world.place(`user/${path}`, text);
  if (prices) world.set({ prices });
  return { ...settings(url), env: Object.keys(passed) };
}

export const SANDBOXED = { tools: ['bwrap', 'setsid', 'tmux', 'stty'] };

/** A home on one of the engines, inside the sandbox, talking to a scripted model. */
export async function agentOn(name, scripts, { settings = {}, mission } = {}) {
  const model = await modelServer(scripts);
  const world = await agent({ 'engine.command': [], 'sandbox.mode': 'required' }, { ...SANDBOXED, mission });
  world.set({ engine: install(world, name, model.url), ...settings });
  return { world, model };
}

/** A kernel of exactly 16 KB, with what an engine might take for a command, an import or a comment. */
export function fullKernel() {
  const odd =
    "@working.md @/etc/hostname /clear !ls $HOME {{x}} <!-- hidden --> \"quoted\" ''' \\n\t記憶 🌱\n```sh\nls\n```\n";
  const head = `## Pins\n\nSTART ${odd}`;
  const lines = Array.from(
    { length: 400 },
    (_, index) => `${index + 1}. Pin number ${index + 1} holds, and is never cut.\n`,
  ).join('');
  const body = Buffer.from(head + lines).subarray(0, 16 * 1024 - 5);
  return `${body}\nEND\n`;
}
