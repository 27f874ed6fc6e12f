import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { HOUR } from '../../src/base/text/quantity.ts';
import { LOGGED_OUT } from '../support/model-server.ts';
import { agent, modelServer } from '../support/world.ts';
import { vendor } from './claude-world.ts';
import { ENGINES, SANDBOXED } from './engine-worlds.ts';

const jwt = (claims) =>
  ['{"alg":"none"}', JSON.stringify(claims), 'x'].map((part) => Buffer.from(part).toString('base64url')).join('.');
const seconds = (ms) => Math.floor((Date.now() + ms) / 1000);
const accessToken = (number, lasts) => jwt({ number, exp: seconds(lasts) });
const ID_TOKEN = jwt({
  email: 'owner@example.com',
  'https://api.openai.com/auth': { chatgpt_user_id: 'user', chatgpt_account_id: 'account', chatgpt_plan_type: 'plus' },
});
/** Codex's own interface does not start until it has been told this. */
const ACCOUNT = {
  id: 'account',
  workspace_backend_origin: 'https://127.0.0.1',
  account_routing_override: 'NO_CONSTRAINT',
};

/**
 * The vendors' login servers at their strictest: a refresh token works once, a replayed one ends the login, and a renewal
 * revokes the old access token. They are reached through a loopback proxy that forwards nothing.
 */
async function loginServer(world, lasts) {
  const { promise: asked, resolve } = Promise.withResolvers();
  const first = accessToken(0, lasts);
  const server = {
    token: lasts > 0 ? first : 'expired',
    first,
    refreshToken: 'dummy-refresh-0',
    sent: [],
    replayed: [],
    asked,
  };
  const renew = async (sent) => {
    if (server.isDown) return [500, { error: 'server_error' }];
    server.sent.push(sent);
    resolve();
    if (sent !== server.refreshToken) {
      server.replayed.push(sent);
      Object.assign(server, { token: 'ended', refreshToken: 'ended' });
      return [400, { error: 'invalid_grant' }];
    }
    const number = server.sent.length;
    Object.assign(server, { token: accessToken(number, 8 * HOUR), refreshToken: `dummy-refresh-${number}` });
    const tokens = { access_token: server.token, refresh_token: server.refreshToken, id_token: ID_TOKEN };
    await new Promise((done) => setTimeout(done, server.delay));
    return [200, { ...tokens, expires_in: 28_800, scope: 'user:inference' }];
  };
  const answer = async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    const aside = request.url.includes('/accounts/check') ? [200, { accounts: [ACCOUNT] }] : [404, {}];
    const [status, json] = request.url.endsWith('/oauth/token') ? await renew(JSON.parse(body).refresh_token) : aside;
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
  };
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(world.root, name));
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com'];
  const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', key];
  execFileSync('openssl', ['req', '-x509', ...newKey, '-out', cert, ...subject], { stdio: 'pipe' });
  const secure = createSecureServer({ key: readFileSync(key), cert: readFileSync(cert) }, answer);
  const proxy = createServer(answer).on('connect', (_request, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  server.url = `http://127.0.0.1:${proxy.address().port}`;
  Object.assign(world.env, { HTTPS_PROXY: server.url, NO_PROXY: '127.0.0.1', NODE_EXTRA_CA_CERTS: cert });
  return server;
}

/** Each kind of login: its CLI, its file and what is in that, what else it needs, and a command that renews it once it has run out. */
const LOGINS = {
  claude: {
    kind: 'claude',
    file: '.claude/.credentials.json',
    content: (accessToken, refreshToken, lasts) => ({
      claudeAiOauth: { accessToken, refreshToken, expiresAt: Date.now() + lasts, scopes: ['user:inference'] },
    }),
    prepare: (_world, model) => ({ ANTHROPIC_BASE_URL: model.url }),
    use: ['auth', 'status'],
  },
  console: {
    kind: 'claude',
    file: '.config/anthropic/credentials/default.json',
    content: (access_token, refresh_token, lasts) => ({
      type: 'oauth_token',
      access_token,
      refresh_token,
      expires_at: seconds(lasts),
    }),
    prepare(world, model) {
      const settings = { authentication: { type: 'user_oauth', client_id: 'dummy' } };
      world.place('user/.config/anthropic/configs/default.json', JSON.stringify(settings));
      return { ANTHROPIC_BASE_URL: model.url };
    },
    use: ['-p', 'Hello'],
  },
  codex: {
    kind: 'codex',
    file: '.codex/auth.json',
    content: (token, refresh_token, lasts) => ({
      auth_mode: 'chatgpt',
      tokens: {
        id_token: ID_TOKEN,
        access_token: lasts > 0 ? token : accessToken(0, lasts),
        refresh_token,
        account_id: 'account',
      },
      last_refresh: new Date().toISOString(),
    }),
    prepare(world, model, server) {
      const provider = `name = "mine"\nbase_url = "${model.url}/v1"\nrequires_openai_auth = true\nstream_max_retries = 0\n`;
      const settings = `model_provider = "mine"\nchatgpt_base_url = "${server.url}"\n[model_providers.mine]\n${provider}`;
      world.place('user/.codex/config.toml', settings + ENGINES.codex.files()['.codex/config.toml']);
      return { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${server.url}/oauth/token` };
    },
    use: ['debug', 'models'],
  },
};

/** A sandboxed home whose CLI has a login that `lasts` so long. Every wake plays `turns`, to a token that is valid. */
export async function loggedIn(name, lasts, turns, settings = {}) {
  const { kind, file, content, prepare, use } = LOGINS[name];
  const play = () => {
    let played = 0;
    return [
      ({ headers }) =>
        headers.authorization === `Bearer ${server.token}` ? (turns[played++] ?? turns.at(-1)) : LOGGED_OUT,
    ];
  };
  const model = await modelServer([play(), play(), play()]);
  const world = await agent({ 'sandbox.mode': 'required' }, SANDBOXED);
  const server = await loginServer(world, lasts);
  const variables = prepare(world, model, server);
  const cli = vendor(kind);
  const store = (lasts) =>
    world.place(`user/${file}`, JSON.stringify(content(server.first, 'dummy-refresh-0', lasts)), 0o600);
  const path = store(lasts);
  Object.assign(world.env, variables);
  const engine = { kind, command: [cli], env: Object.keys(variables), ...(kind === 'codex' && { model: 'gpt-5.5' }) };
  world.set({ engine, ...settings });
  return {
    world,
    model,
    server,
    cli,
    stored: () => readFileSync(path, 'utf8'),
    /** The owner's own CLI finds that the first token has run out, and renews it. */
    ownerRenews() {
      store(-HOUR);
      const env = { ...world.env, ANTHROPIC_BASE_URL: server.url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };
      return new Promise((done) => execFile(cli, use, { env, cwd: world.out, maxBuffer: 2 ** 26 }, done).stdin.end());
    },
    async otherHome() {
      const other = join(world.root, 'other');
      await world.ok('init', other, '--yes');
      world.place('other/selfsame.yaml', world.read('selfsame.yaml'));
      return other;
    },
  };
}
