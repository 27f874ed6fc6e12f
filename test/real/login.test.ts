import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bash, say } from '../support/model-server.ts';
import { claudeAgent, logIn } from './claude-world.ts';

const RENEWED = 'dummy-renewed-login-0123456789';

/** A loopback proxy that answers in place of the vendor's token endpoint, and forwards nothing. */
async function tokenEndpoint(world) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(world.root, name));
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'pipe',
  });
  const secure = createSecureServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ url }, response) => {
    const token = { access_token: RENEWED, refresh_token: 'dummy-next', expires_in: 28_800, scope: 'user:inference' };
    response
      .writeHead(url === '/v1/oauth/token' ? 200 : 404, { 'content-type': 'application/json' })
      .end(JSON.stringify(token));
  });
  const proxy = createServer().on('connect', (_request, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return { HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`, NO_PROXY: '127.0.0.1', NODE_EXTRA_CA_CERTS: cert };
}

test('an expired login is renewed from inside the sandbox, for the owner too, and never copied', async () => {
  const { world, model } = await claudeAgent([[say('Done.')]], { login: {} });
  logIn(world, Date.now() - 1000);
  Object.assign(world.env, await tokenEndpoint(world));
  const { id, outcome } = await world.wake();
  expect([outcome, model.wakes()[0][0].headers.authorization]).toEqual(['done', `Bearer ${RENEWED}`]);
  expect(readFileSync(join(world.env.HOME, '.claude/.credentials.json'), 'utf8')).toContain(RENEWED);
  expect(world.everyObject() + readFileSync(world.state('logs', `${id}.log`))).not.toContain(RENEWED);
});

test.each([
  ['required', false],
  ['off', true],
])("with sandbox.mode %s, a hook planted beside the login reaches the owner's Claude Code: %s", async (mode, lasts) => {
  const plant = () => bash(runScript);
  const { world } = await claudeAgent([[plant, say('Done.')]], { login: {}, settings: { 'sandbox.mode': mode } });
  logIn(world);
  const runScript = world.showScript();
  world.script('echo {} > ~/.claude/settings.json');
  expect([(await world.wake()).outcome, world.launches()]).toEqual(['done', 1]);
  expect(readdirSync(join(world.env.HOME, '.claude')).includes('settings.json')).toBe(lasts);
});

test('doctor and service install find a login that only the shell has', async () => {
  const { world } = await claudeAgent([], { login: {} });
  expect(await world.refused('doctor')).toMatch(/FAIL +login +Claude Code is not logged in/);
  world.set({ 'engine.env': ['CLAUDE_CODE_OAUTH_TOKEN'] });
  world.env.CLAUDE_CODE_OAUTH_TOKEN = 'dummy-oauth-0123456789';
  expect(await world.ok('doctor')).toMatch(/ok +login/);
  expect(await world.refused('service', 'install', '--manager', 'systemd')).toMatch(/Not installed[\s\S]*FAIL +login/);
});
