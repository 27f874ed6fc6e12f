import { hash } from 'node:crypto';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../home/files.ts';
import type { Home } from '../home/home.ts';
import { userHome } from '../home/state-folder.ts';
import { hostsOf } from '../sandbox/addresses.ts';
import type { Program, Setup, Workshop } from './engine.ts';
import { object, text } from './json.ts';
import { billedBy } from './vendor-cli.ts';

export const API_KEY = 'ANTHROPIC_API_KEY';
const METERED_BY = [API_KEY, 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX'];
const SUBSCRIPTION_TOKEN = 'CLAUDE_CODE_OAUTH_TOKEN';

/** The CLI can read these from a descriptor, which keeps them from its shell and its MCP servers. */
const DESCRIPTORS = {
  [API_KEY]: 'CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR',
  [SUBSCRIPTION_TOKEN]: 'CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR',
};

const LOGIN_FILE = '.credentials.json';
const HOSTS = ['api.anthropic.com:443', 'platform.claude.com:443'];

export function configFolder({ runtime }: Pick<Home, 'runtime'>): string {
  return runtime.env.CLAUDE_CONFIG_DIR || join(userHome(runtime), '.claude');
}

/** Its MCP servers and the state of its projects. */
export function stateFile({ runtime }: Pick<Home, 'runtime'>): string {
  return join(runtime.env.CLAUDE_CONFIG_DIR || userHome(runtime), '.claude.json');
}

/** Billing follows from what the CLI is given, so what `status` says cannot differ from what happens. */
export function meteredBy({ passed }: Setup): string | undefined {
  return METERED_BY.find((name) => passed.includes(name));
}

/** Names the plan that this engine draws on, alike in every home and across renewals. Undefined if it pays by the token. */
export function planLogin(setup: Setup): string | undefined {
  const { home, passed } = setup;
  if (meteredBy(setup)) return undefined;
  const token = passed.includes(SUBSCRIPTION_TOKEN) && home.variable(SUBSCRIPTION_TOKEN);
  const { oauthAccount, primaryApiKey } = object(readJson(stateFile(home)));
  if (!token && primaryApiKey) return undefined;
  const { accountUuid, organizationUuid } = object(oauthAccount);
  const account = text(accountUuid) + text(organizationUuid);
  return `claude-${hash('sha256', token || account || configFolder(home)).slice(0, 16)}`;
}

export function describeBilling(setup: Setup): string {
  const key = meteredBy(setup);
  if (key) return billedBy(setup, key);
  const hasToken = setup.passed.includes(SUBSCRIPTION_TOKEN) && setup.home.variable(SUBSCRIPTION_TOKEN);
  return `subscription (${hasToken ? SUBSCRIPTION_TOKEN : "Claude Code's own login"})`;
}

/** Changes when a session outside the sandbox renews the login. The runtime never opens that file. */
export function loginIdentity(home: Home): number | undefined {
  return statSync(join(configFolder(home), LOGIN_FILE), { throwIfNoEntry: false })?.ino;
}

type Access = Pick<Program, 'env' | 'standIn' | 'usesOwn' | 'read' | 'write'>;

/** The CLI gets an empty folder that is thrown away, with nothing of the real one in it but the login that it renews. */
function folderAccess({ home, sandbox, temporary, own }: Workshop, usesLogin: boolean): Access {
  const folder = configFolder(home);
  const chosen = home.runtime.env.CLAUDE_CONFIG_DIR;
  if (!sandbox) return { env: chosen ? { CLAUDE_CONFIG_DIR: chosen } : {} };
  // Where its older installer put the program itself.
  const read = [join(folder, 'local')];
  if (sandbox === 'bubblewrap') {
    mkdirSync(folder, { recursive: true });
    return { env: { CLAUDE_CONFIG_DIR: folder }, read, standIn: { folder, keep: usesLogin ? [LOGIN_FILE] : [] } };
  }
  // Seatbelt cannot put one folder in place of another, and the login is in the keychain.
  const env = { CLAUDE_CONFIG_DIR: own, CLAUDE_CODE_TMPDIR: temporary };
  if (!usesLogin) return { env, read, usesOwn: true };
  const write = ['~/Library/Keychains', join(folder, LOGIN_FILE)];
  return { env: { ...env, CLAUDE_SECURESTORAGE_CONFIG_DIR: chosen ?? '' }, read, write, usesOwn: true };
}

/** What the CLI needs in order to reach its model as the owner. */
export function loginAccess(setup: Setup, workshop: Workshop): Access & Pick<Program, 'piped' | 'withhold' | 'hosts'> {
  const { home, variables } = workshop;
  const key = meteredBy(setup) ?? SUBSCRIPTION_TOKEN;
  const access = folderAccess(workshop, !variables[key]);
  const hosts = [...HOSTS, ...hostsOf(variables.ANTHROPIC_BASE_URL)];
  const descriptor = DESCRIPTORS[key as keyof typeof DESCRIPTORS];
  // A key from the environment stays in it, since a wrapper in engine.command may look for it there.
  if (!descriptor || !variables[key] || !home.storedSecrets().has(key)) return { ...access, hosts };
  const withhold = Object.keys(DESCRIPTORS);
  return { ...access, hosts, env: { ...access.env, [descriptor]: '4' }, piped: variables[key], withhold };
}
