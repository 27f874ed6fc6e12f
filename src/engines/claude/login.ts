import { hash } from 'node:crypto';
import { join } from 'node:path';
import { readJson } from '../../base/files/files.ts';
import { hostsOf } from '../../kernel/sandbox/addresses.ts';
import type { Program, ProgramRunner } from '../../kernel/sandbox/program.ts';
import type { EngineConfig } from '../shared/declaration.ts';
import { object, text } from '../shared/json.ts';
import { type LoginStore, lendCopy } from '../shared/lent-login.ts';
import { billedBy } from '../shared/vendor-cli.ts';
import { LOG_IN } from './failure.ts';
import { renewClaude } from './renewal.ts';
import {
  configFolder,
  isConsoleLogin,
  loginFolders,
  readConsoleKey,
  readConsoleProfile,
  readPlanLogin,
  stateFile,
  storedLogin,
} from './store.ts';

export const API_KEY = 'ANTHROPIC_API_KEY';
const METERED_BY = [API_KEY, 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX'];
export const SUBSCRIPTION_TOKEN = 'CLAUDE_CODE_OAUTH_TOKEN';

/** The CLI can read these from a descriptor, which keeps them from its shell and its MCP servers. */
const DESCRIPTORS = {
  [API_KEY]: 'CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR',
  [SUBSCRIPTION_TOKEN]: 'CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR',
};

export const FOLDER_VARIABLES = ['CLAUDE_CONFIG_DIR', 'CLAUDE_SECURESTORAGE_CONFIG_DIR', 'ANTHROPIC_CONFIG_DIR'];
const HOSTS = ['api.anthropic.com:443', 'platform.claude.com:443'];

/** Billing follows from what the CLI is given, so what `status` says cannot differ from what happens. */
export function meteredBy({ passed }: EngineConfig): string | undefined {
  return METERED_BY.find((name) => passed.includes(name));
}

function subscriptionToken({ home, passed }: EngineConfig): string | undefined {
  return passed.includes(SUBSCRIPTION_TOKEN) ? home.variable(SUBSCRIPTION_TOKEN) : undefined;
}

/** The kind of login that the CLI has stored, unless a key or a token is passed in its place. */
export function loginInUse(engine: EngineConfig): ReturnType<typeof storedLogin> {
  return meteredBy(engine) || subscriptionToken(engine) ? undefined : storedLogin(engine.home);
}

/** Names the plan that this engine draws on, alike in every home and across renewals. Undefined if it pays by the token. */
export function planLogin(engine: EngineConfig): string | undefined {
  const token = subscriptionToken(engine);
  if (meteredBy(engine) || (!token && isConsoleLogin(engine.home))) return undefined;
  const { accountUuid, organizationUuid } = object(object(readJson(stateFile(engine.home))).oauthAccount);
  const account = text(accountUuid) + text(organizationUuid);
  return `claude-${hash('sha256', token || account || configFolder(engine.home)).slice(0, 16)}`;
}

export function describeBilling(engine: EngineConfig): string {
  const key = meteredBy(engine);
  if (key) return billedBy(engine, key);
  if (subscriptionToken(engine)) return `subscription (${SUBSCRIPTION_TOKEN})`;
  return isConsoleLogin(engine.home)
    ? "API (Claude Code's Console login, paid by the token)"
    : "subscription (Claude Code's own login)";
}

/** The login that a wake gets a copy of. Without a sandbox the CLI runs in its own folder, and looks after that itself. */
export function loginStore(
  engine: EngineConfig,
  { home, sandbox, withoutOwnerTools }: ProgramRunner,
): LoginStore | undefined {
  const kind = sandbox && loginInUse(engine);
  if (kind !== 'plan' && kind !== 'console-profile') return undefined;
  const servers = withoutOwnerTools ? [] : [...home.settings['tools.mcp'].keys()];
  return {
    logIn: LOG_IN,
    folders: loginFolders(home),
    read: () => (kind === 'plan' ? readPlanLogin(home, servers) : readConsoleProfile(home)),
    renew: (runner, login) => renewClaude(engine, runner, login),
  };
}

type Access = Pick<Program, 'env' | 'usesCliFolder' | 'read'>;

/** In a sandbox the CLI gets an empty folder that is thrown away, with a copy of the login in it. */
function folderAccess(engine: EngineConfig, runner: ProgramRunner): Access {
  const { home, sandbox, temporary, cliFolder } = runner;
  if (!sandbox) {
    const moved = Object.entries(home.runtime.env).filter(([name]) => FOLDER_VARIABLES.includes(name));
    return { env: Object.fromEntries(moved) as Record<string, string> };
  }
  lendCopy(runner, loginStore(engine, runner)?.read());
  const profile = loginInUse(engine) === 'console-profile' && { ANTHROPIC_CONFIG_DIR: cliFolder };
  return {
    env: { CLAUDE_CONFIG_DIR: cliFolder, CLAUDE_CODE_TMPDIR: temporary, ...profile },
    // Where Claude Code's older installer put the program itself.
    read: [join(configFolder(home), 'local')],
    usesCliFolder: true,
  };
}

/** The secret that the CLI is to read from a descriptor, and the variable that it stands for. */
function pipedSecret(engine: EngineConfig, { home, variables, sandbox }: ProgramRunner): [string, string | undefined] {
  if (sandbox && loginInUse(engine) === 'console-key') return [API_KEY, readConsoleKey(home)];
  const key = meteredBy(engine) ?? SUBSCRIPTION_TOKEN;
  // A key from the environment stays in it, since a wrapper in engine.command may look for it there.
  return [key, home.storedSecrets().has(key) ? variables[key] : undefined];
}

/** What the CLI needs in order to reach its model as the owner. */
export function loginAccess(
  engine: EngineConfig,
  runner: ProgramRunner,
): Access & Pick<Program, 'piped' | 'withhold' | 'hosts'> {
  const access = folderAccess(engine, runner);
  const hosts = [...HOSTS, ...hostsOf(runner.variables.ANTHROPIC_BASE_URL)];
  const [key, piped] = pipedSecret(engine, runner);
  const descriptor = DESCRIPTORS[key as keyof typeof DESCRIPTORS];
  if (!descriptor || !piped) return { ...access, hosts };
  const withhold = Object.keys(DESCRIPTORS);
  return { ...access, hosts, env: { ...access.env, [descriptor]: '4' }, piped, withhold };
}
