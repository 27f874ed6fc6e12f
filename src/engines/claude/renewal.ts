import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { oneLine } from '../../base/text/text.ts';
import type { ProgramRunner } from '../../kernel/sandbox/program.ts';
import type { EngineConfig } from '../shared/declaration.ts';
import type { Login, RenewalFault } from '../shared/lent-login.ts';
import { ownersCli } from '../shared/vendor-cli.ts';
import { CLAUDE_CODE } from './vendor.ts';

const TOKEN_PATH = '/v1/oauth/token';

/**
 * Stands in for the model. The server refuses the old token as one that has run out, and any other in a way that is not
 * retried.
 */
async function refusingServer({ accessToken }: Login): Promise<Server> {
  const { createServer } = await import('node:http');
  const server = createServer((request, response) => {
    request.resume();
    // A Console profile is renewed at the address of its model.
    if (request.url === TOKEN_PATH)
      return response.writeHead(307, { location: `https://api.anthropic.com${TOKEN_PATH}` }).end();
    const isOld = request.headers.authorization === `Bearer ${accessToken}`;
    const error = isOld
      ? { type: 'authentication_error', message: 'The login server gave no new token.' }
      : { type: 'billing_error', message: 'No model is here.' };
    return response
      .writeHead(isOld ? 401 : 402, { 'content-type': 'application/json' })
      .end(JSON.stringify({ type: 'error', error }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/**
 * Claude Code has no command that renews a login early, but does so when its token is refused. So it is sent to a server
 * that refuses it. It then takes its own lock and saves the new token as it always does, in a file or in the keychain.
 */
export async function renewClaude(engine: EngineConfig, runner: ProgramRunner, login: Login): Promise<RenewalFault> {
  const server = await refusingServer(login);
  const { NO_PROXY, no_proxy } = engine.home.runtime.env;
  const direct = [NO_PROXY ?? no_proxy, '127.0.0.1'].filter(Boolean).join();
  const env = {
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    NO_PROXY: direct,
    no_proxy: direct,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    CLAUDE_CODE_MAX_RETRIES: '2',
  };
  const args = [
    ...['-p', 'Say nothing.', '--no-session-persistence', '--tools', '', '--strict-mcp-config'],
    // These outrank any server that the owner's own files name.
    ...['--setting-sources', '', '--settings', JSON.stringify({ env: { ANTHROPIC_BASE_URL: env.ANTHROPIC_BASE_URL } })],
  ];
  try {
    const said = await runner.runAsOwner(ownersCli(engine, CLAUDE_CODE, 'CLAUDE_'), { args, env });
    // Claude Code erases a plan's login that the server has ended. For a Console profile it only prints an error.
    return {
      cause: `Claude Code said: ${oneLine(said, 300)}`,
      needsOwner: /refresh failed \(HTTP 40[013]\)/.test(said),
    };
  } finally {
    server.close().closeAllConnections();
  }
}
