// Reads what `codex login` has stored, and has Codex renew it.

import { join } from 'node:path';
import { parseJson, readJson } from '../../base/files/files.ts';
import { SECOND } from '../../base/text/quantity.ts';
import { oneLine } from '../../base/text/text.ts';
import type { Home } from '../../kernel/home/home.ts';
import { userHome } from '../../kernel/home/state-folder.ts';
import type { ProgramRunner } from '../../kernel/sandbox/program.ts';
import type { EngineConfig } from '../shared/declaration.ts';
import { amount, type Json, object, text } from '../shared/json.ts';
import { ENDED, type Login, type RenewalFault } from '../shared/lent-login.ts';
import { ownersCli } from '../shared/vendor-cli.ts';
import { CODEX } from './vendor.ts';

type User = Pick<Home, 'runtime'>;

const LOGIN_FILE = 'auth.json';

export function codexFolder({ runtime }: User): string {
  return runtime.env.CODEX_HOME || join(userHome(runtime), '.codex');
}

const readFile = (user: User): Json => object(readJson(join(codexFolder(user), LOGIN_FILE)));

const isKey = ({ auth_mode, OPENAI_API_KEY }: Json) => (auth_mode ? auth_mode === 'apikey' : Boolean(OPENAI_API_KEY));

/** Whether Codex is logged in with an API key, and so pays by the token. */
export function isKeyLogin(user: User): boolean {
  return isKey(readFile(user));
}

export function accountId(user: User): string {
  return text(object(readFile(user).tokens).account_id);
}

export function readLogin(user: User): Login | undefined {
  const stored = readFile(user);
  if (Object.keys(stored).length === 0) return undefined;
  const tokens = object(stored.tokens);
  const accessToken = text(tokens.access_token);
  const claims = object(parseJson(Buffer.from(accessToken.split('.')[1] ?? '', 'base64url').toString()));
  const isPlan = Boolean(stored.tokens) && !isKey(stored);
  // In this mode Codex leaves renewing to someone else. Codex rejects a file without the field for a refresh token.
  const copy = isPlan
    ? { ...stored, auth_mode: 'chatgptAuthTokens', tokens: { ...tokens, refresh_token: '' } }
    : { ...stored, tokens: undefined };
  return {
    accessToken,
    expiresAt: amount(claims.exp) * SECOND || Infinity,
    isRenewable: isPlan && Boolean(tokens.refresh_token),
    files: { [LOGIN_FILE]: JSON.stringify(copy) },
  };
}

const RENEWAL = [
  { id: 'hello', method: 'initialize', params: { clientInfo: { name: 'selfsame', version: '1' } } },
  { method: 'initialized' },
  { id: 'renewal', method: 'account/read', params: { refreshToken: true } },
];

const QUIET = ['features.plugins=false', 'features.apps=false', 'features.hooks=false', 'analytics.enabled=false'];

/** Asks Codex's app server, in the owner's own folder. That starts no conversation, and so no model, hook or MCP server. */
export async function renewCodex(engine: EngineConfig, runner: ProgramRunner): Promise<RenewalFault> {
  let answer: Json = {};
  const said = await runner.runAsOwner(ownersCli(engine, CODEX, 'CODEX_'), {
    args: ['app-server', ...[...QUIET, 'cli_auth_credentials_store="file"'].flatMap((setting) => ['-c', setting])],
    input: RENEWAL.map((message) => `${JSON.stringify(message)}\n`).join(''),
    isLastLine(line) {
      const message = object(parseJson(line));
      if (message.id === 'renewal') answer = message;
      return message.id === 'renewal';
    },
  });
  if (object(answer.result).account === null) return ENDED;
  const logged = /Failed to refresh token: (?:Failed to refresh token: )?(.*)/.exec(said)?.[1];
  const cause = logged ?? (text(object(answer.error).message) || said);
  return { cause: `Codex said: ${oneLine(cause, 300)}`, needsOwner: false };
}
