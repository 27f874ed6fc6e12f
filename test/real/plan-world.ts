// A scripted subscription behind the real Claude Code or Codex. A test changes `plan.used`, and the servers report it.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { claudeAgent } from './claude-world.ts';
import { agentOn } from './engine-worlds.ts';

const seconds = (hours) => Math.round(Date.now() / 1000 + hours * 3600);

async function serve(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Answers a request for the plan's usage, and nothing else. */
const usageEndpoint = (plan, path, body) => (request, response) => {
  const isAsked = request.url.split('?')[0] === path && !plan.isSilent;
  plan.asked += Number(isAsked);
  response
    .writeHead(isAsked ? 200 : 404, { 'content-type': 'application/json' })
    .end(JSON.stringify(isAsked ? body() : {}));
};

async function onClaude(plan, scripts, settings) {
  const { world, model } = await claudeAgent(scripts, { login: {}, settings });
  const claudeAiOauth = {
    accessToken: 'dummy-stored-login-0123456789',
    refreshToken: 'dummy-refresh',
    expiresAt: Date.now() + 86_400_000,
    scopes: ['user:inference', 'user:profile'],
    subscriptionType: 'max',
  };
  world.place('user/.claude/.credentials.json', JSON.stringify({ claudeAiOauth }), 0o600);
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(world.root, name));
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=DNS:api.anthropic.com'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'pipe',
  });
  const window = (name) => ({
    utilization: plan.used[name] * 100,
    resets_at: new Date(plan.resets[name] * 1000).toISOString(),
  });
  const usage = () => ({ five_hour: window('hours'), seven_day: window('week'), extra_usage: { is_enabled: true } });
  const secure = createSecureServer(
    { key: readFileSync(key), cert: readFileSync(cert) },
    usageEndpoint(plan, '/api/oauth/usage', usage),
  );
  const proxy = createServer().on('connect', (_request, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    secure.emit('connection', socket);
  });
  Object.assign(world.env, { HTTPS_PROXY: await serve(proxy), NO_PROXY: '127.0.0.1', NODE_EXTRA_CA_CERTS: cert });
  model.headers = () => {
    const isPaid = plan.used.hours >= 1;
    const fields = {
      status: isPaid ? 'rejected' : 'allowed',
      reset: plan.resets.hours,
      'representative-claim': 'five_hour',
      '5h-utilization': plan.used.hours,
      '5h-reset': plan.resets.hours,
      '7d-utilization': plan.used.week,
      '7d-reset': plan.resets.week,
      'overage-status': 'allowed',
      ...(isPaid && { 'overage-in-use': 'true' }),
    };
    return Object.fromEntries(
      Object.entries(fields).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]),
    );
  };
  return { world, model };
}

async function onCodex(plan, scripts, settings) {
  const { world, model } = await agentOn('codex', scripts, { settings });
  const window = (name, minutes) => ({
    used_percent: Math.round(plan.used[name] * 100),
    limit_window_seconds: minutes * 60,
    reset_after_seconds: plan.resets[name] - seconds(0),
    reset_at: plan.resets[name],
  });
  const usage = () => ({
    plan_type: 'plus',
    rate_limit: {
      allowed: true,
      limit_reached: false,
      primary_window: window('hours', 300),
      secondary_window: window('week', 10_080),
    },
    credits: { has_credits: true, unlimited: false, balance: '12' },
  });
  const backend = await serve(createServer(usageEndpoint(plan, '/api/codex/usage', usage)));
  const provider = `name = "mine"\nbase_url = "${model.url}/v1"\nrequires_openai_auth = true\n`;
  world.place(
    'user/.codex/config.toml',
    `model_provider = "mine"\nchatgpt_base_url = "${backend}"\n[model_providers.mine]\n${provider}`,
  );
  world.set({ 'engine.env': [] });
  const jwt = (claims) =>
    ['{}', JSON.stringify(claims), 'dummy'].map((part) => Buffer.from(part).toString('base64url')).join('.');
  const tokens = {
    id_token: jwt({}),
    access_token: jwt({ exp: seconds(200) }),
    refresh_token: 'dummy',
    account_id: 'dummy',
  };
  world.place(
    'user/.codex/auth.json',
    JSON.stringify({ auth_mode: 'chatgpt', tokens, last_refresh: new Date() }),
    0o600,
  );
  const fields = (slot, name, minutes) => ({
    [`x-codex-${slot}-used-percent`]: plan.used[name] * 100,
    [`x-codex-${slot}-window-minutes`]: minutes,
    [`x-codex-${slot}-reset-at`]: plan.resets[name],
  });
  model.headers = () => ({ ...fields('primary', 'hours', 300), ...fields('secondary', 'week', 10_080) });
  return { world, model };
}

/** The week is nearly over, so that its pace holds nothing back. */
export async function subscriber(name, scripts, { used, settings = {} } = {}) {
  const plan = {
    used: { hours: 0.1, week: 0.2, ...used },
    resets: { hours: seconds(3), week: seconds(6) },
    asked: 0,
    isSilent: false,
  };
  return { plan, ...(await { claude: onClaude, codex: onCodex }[name](plan, scripts, settings)) };
}
