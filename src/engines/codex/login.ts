import { hash } from 'node:crypto';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { readBytes } from '../../base/files/files.ts';
import type { Home } from '../../kernel/home/home.ts';
import { hostsOf } from '../../kernel/sandbox/addresses.ts';
import type { Program, ProgramRunner } from '../../kernel/sandbox/program.ts';
import type { EngineConfig, EngineContext } from '../shared/declaration.ts';
import { type Json, object, text } from '../shared/json.ts';
import { type LoginStore, lendCopy } from '../shared/lent-login.ts';
import { billedAt } from '../shared/vendor-cli.ts';
import { accountId, codexFolder, isKeyLogin, readLogin, renewCodex } from './store.ts';

export const KEYS = ['CODEX_API_KEY', 'OPENAI_API_KEY'];
export const BASE_URL = 'OPENAI_BASE_URL';
const HOSTS = ['api.openai.com:443', 'chatgpt.com:443', 'auth.openai.com:443'];

/** What is taken from the owner's own config.toml: only how to reach the model, and which notices they have dismissed. */
const COPIED_SETTINGS = [
  'model_provider',
  'model_providers',
  'openai_base_url',
  'chatgpt_base_url',
  'model_reasoning_effort',
  'notice',
];

export const LOG_IN =
  'Run `codex login` as this user, or store a valid key with `selfsame secret set OPENAI_API_KEY --for work`.';

export function toml(): typeof import('smol-toml') {
  return createRequire(import.meta.url)('smol-toml');
}

function copiedSettings(home: Home): Json {
  try {
    const written = readBytes(join(codexFolder(home), 'config.toml'))?.toString();
    const all: Json = written ? toml().parse(written) : {};
    return Object.fromEntries(COPIED_SETTINGS.flatMap((name) => (name in all ? [[name, all[name]]] : [])));
  } catch {
    // The owner's own Codex says what is wrong with it.
    return {};
  }
}

/** The provider that the owner's Codex is set to, unless that is OpenAI or a URL is passed. */
export function ownProvider({ home, passed }: EngineContext): { name: string; settings: Json } | undefined {
  const { model_provider, model_providers } = copiedSettings(home);
  const name = text(model_provider);
  if (passed.includes(BASE_URL) || name === '' || name === 'openai') return undefined;
  return { name, settings: object(object(model_providers)[name]) };
}

export function meteredBy(engine: EngineConfig): string | undefined {
  const own = ownProvider(engine);
  if (own) return engine.passed.find((name) => name === own.settings.env_key);
  return KEYS.find((name) => engine.passed.includes(name));
}

/** Whether Codex uses the login that `codex login` stores, which goes to no server that is merely passed. */
export function usesLogin(engine: EngineConfig): boolean {
  const own = ownProvider(engine);
  return own ? own.settings.requires_openai_auth === true : !meteredBy(engine) && !engine.passed.includes(BASE_URL);
}

/** Names the plan that this engine draws on, alike in every home and across renewals. Undefined if it pays by the token. */
export function planLogin(engine: EngineConfig): string | undefined {
  if (!usesLogin(engine) || isKeyLogin(engine.home)) return undefined;
  return `codex-${hash('sha256', accountId(engine.home) || codexFolder(engine.home)).slice(0, 16)}`;
}

/** The login that a wake gets a copy of. */
export function loginStore(engine: EngineConfig): LoginStore | undefined {
  if (!usesLogin(engine)) return undefined;
  return {
    logIn: LOG_IN,
    folders: [codexFolder(engine.home)],
    read: () => readLogin(engine.home),
    renew: (runner) => renewCodex(engine, runner),
  };
}

export function describeBilling(engine: EngineConfig): string {
  const key = meteredBy(engine);
  const own = ownProvider(engine);
  const url = engine.passed.includes(BASE_URL) && engine.home.variable(BASE_URL);
  if (key || url) return billedAt(engine, key, url || undefined);
  if (own && !usesLogin(engine)) return `by ${own.name}, the provider in Codex's config.toml`;
  const login = isKeyLogin(engine.home)
    ? 'API (the key that Codex is logged in with, paid by the token)'
    : "subscription (Codex's own login)";
  return own ? `${login}, through ${own.name}` : login;
}

/** The variable that the owner's provider takes its key from, if no wake gets it. */
export function unpassedKey(engine: EngineConfig): string | undefined {
  const name = text(ownProvider(engine)?.settings.env_key);
  if (name === '' || engine.passed.includes(name)) return undefined;
  return `Codex's provider needs ${name}. Store it with \`selfsame secret set ${name} --for work\`.`;
}

/** What the CLI needs in order to reach its model as the owner: settings for its config.toml, and access. */
export function loginAccess(engine: EngineConfig, runner: ProgramRunner): { config: Json } & Pick<Program, 'hosts'> {
  lendCopy(runner, loginStore(engine)?.read());
  const config = copiedSettings(engine.home);
  const key = meteredBy(engine);
  const provider = ownProvider(engine);
  const url = runner.variables[BASE_URL];
  if (!provider && (key || url)) {
    // Only a provider of our own can be given a key in a talk too, and fewer retries than the built-in one's thirty.
    const base_url = url ?? (text(config.openai_base_url) || 'https://api.openai.com/v1');
    const login = key && { env_key: key };
    const retries = { request_max_retries: 1, stream_max_retries: 2 };
    config.model_provider = 'selfsame';
    config.model_providers = { selfsame: { name: 'OpenAI API', base_url, ...login, ...retries } };
  }
  const urls = [url, provider?.settings.base_url, config.openai_base_url, config.chatgpt_base_url];
  return {
    config: { ...config, shell_environment_policy: { exclude: key ? [key] : [] } },
    hosts: [...HOSTS, ...urls.flatMap((each) => hostsOf(text(each)))],
  };
}
