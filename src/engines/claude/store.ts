// Reads what Claude Code's /login has stored. Only the CLI ever writes it.
import { hash } from 'node:crypto';
import { dirname, join } from 'node:path';
import { parseJson, readBytes, readJson } from '../../base/files/files.ts';
import { SECOND } from '../../base/text/quantity.ts';
import type { Home } from '../../kernel/home/home.ts';
import { userHome } from '../../kernel/home/state-folder.ts';
import { amount, type Json, object, text } from '../shared/json.ts';
import { keychainFolder, readKeychain } from '../shared/keychain.ts';
import type { Login } from '../shared/lent-login.ts';

type User = Pick<Home, 'runtime'>;

const LOGIN_FILE = '.credentials.json';

export function configFolder({ runtime }: User): string {
  return runtime.env.CLAUDE_CONFIG_DIR || join(userHome(runtime), '.claude');
}

/** The file with Claude Code's MCP servers and the state of its projects. */
export function stateFile({ runtime }: User): string {
  return join(runtime.env.CLAUDE_CONFIG_DIR || userHome(runtime), '.claude.json');
}

/** The folder that the owner has moved the login to, or nothing. */
function movedFolder({ runtime: { env } }: User): string {
  return env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR ?? '';
}

function loginFolder(user: User): string {
  return movedFolder(user) || join(userHome(user.runtime), '.claude');
}

/** A login that was moved has its own item, named after its folder. */
function keychainItem(user: User, service: string): string | undefined {
  const moved = movedFolder(user);
  return readKeychain(user.runtime, moved ? `${service}-${hash('sha256', moved.normalize()).slice(0, 8)}` : service);
}

/** The owner's logins to those MCP `servers` are kept in the same place, and also go without what would renew them. */
function serverLogins(stored: Json, servers: string[]): Json {
  const lent = Object.entries(object(stored.mcpOAuth)).filter(([, each]) =>
    servers.includes(text(object(each).serverName)),
  );
  return Object.fromEntries(lent.map(([key, each]) => [key, { ...object(each), refreshToken: undefined }]));
}

/** A login to a Claude plan. On a Mac the keychain has it, and a file may be left from earlier. */
export function readPlanLogin(user: User, servers: string[] = []): Login | undefined {
  const item = keychainItem(user, 'Claude Code-credentials');
  const stored = object(item ? parseJson(item) : readJson(join(loginFolder(user), LOGIN_FILE)));
  const { refreshToken, ...claudeAiOauth } = object(stored.claudeAiOauth);
  const { accessToken, expiresAt, scopes } = claudeAiOauth;
  // A Console login leaves a token here too, which cannot call a model.
  if (!text(accessToken) || !Array.isArray(scopes) || !scopes.includes('user:inference')) return undefined;
  return {
    accessToken: text(accessToken),
    expiresAt: amount(expiresAt) || Infinity,
    isRenewable: Boolean(refreshToken),
    files: { [LOGIN_FILE]: JSON.stringify({ claudeAiOauth, mcpOAuth: serverLogins(stored, servers) }) },
  };
}

/** The API key that a Console login has made. */
export function readConsoleKey(user: User): string | undefined {
  return keychainItem(user, 'Claude Code') || text(object(readJson(stateFile(user))).primaryApiKey) || undefined;
}

function activeProfile({ runtime }: User): { settings: Json; tokenFile: string } {
  const { ANTHROPIC_CONFIG_DIR, XDG_CONFIG_HOME } = runtime.env;
  const folder = ANTHROPIC_CONFIG_DIR || join(XDG_CONFIG_HOME || join(userHome(runtime), '.config'), 'anthropic');
  const name = readBytes(join(folder, 'active_config'))?.toString().trim() || 'default';
  const settings = object(readJson(join(folder, 'configs', `${name}.json`)));
  const tokenFile = text(object(settings.authentication).credentials_path);
  return { settings, tokenFile: tokenFile || join(folder, 'credentials', `${name}.json`) };
}

/** A Console login that made no key, and keeps a token in a profile. */
export function readConsoleProfile(user: User): Login | undefined {
  const { settings, tokenFile } = activeProfile(user);
  const authentication: Json = { ...object(settings.authentication), credentials_path: undefined };
  const { refresh_token, ...token } = object(readJson(tokenFile));
  if (authentication.type !== 'user_oauth' || !text(token.access_token)) return undefined;
  return {
    accessToken: text(token.access_token),
    expiresAt: amount(token.expires_at) * SECOND || Infinity,
    isRenewable: Boolean(refresh_token),
    files: {
      'configs/default.json': JSON.stringify({ ...settings, authentication }),
      'credentials/default.json': JSON.stringify(token),
    },
  };
}

export function loginFolders(user: User): string[] {
  return [loginFolder(user), keychainFolder(user.runtime), dirname(activeProfile(user).tokenFile)];
}

/** Which kind of stored login the CLI would use. */
export function storedLogin(user: User): 'plan' | 'console-key' | 'console-profile' | undefined {
  if (readPlanLogin(user)) return 'plan';
  if (readConsoleKey(user)) return 'console-key';
  return readConsoleProfile(user) && 'console-profile';
}

/** Whether Claude Code is logged in to the Console, and so pays by the token. */
export function isConsoleLogin(user: User): boolean {
  const kind = storedLogin(user);
  return kind === 'console-key' || kind === 'console-profile';
}
