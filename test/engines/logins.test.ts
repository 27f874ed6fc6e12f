import { hash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { HOUR, MINUTE } from '../../src/base/text/quantity.ts';
import { planLogin as claudePlan } from '../../src/engines/claude/login.ts';
import { readConsoleKey, readPlanLogin, storedLogin } from '../../src/engines/claude/store.ts';
import { planLogin as codexPlan } from '../../src/engines/codex/login.ts';
import { withLogin } from '../../src/engines/shared/lent-login.ts';
import { stateRoot } from '../../src/kernel/home/state-folder.ts';
import { until, World } from '../support/world.ts';

const plan = (accessToken, more = {}) =>
  JSON.stringify({
    claudeAiOauth: { accessToken, refreshToken: 'dummy-refresh', scopes: ['user:inference'] },
    ...more,
  });
const CONSOLE_KEY = { '.claude.json': JSON.stringify({ primaryApiKey: 'dummy-console' }) };
const CONSOLE_PROFILE = {
  '.config/anthropic/active_config': 'work\n',
  '.config/anthropic/configs/work.json': JSON.stringify({ authentication: { type: 'user_oauth' } }),
  '.config/anthropic/credentials/work.json': JSON.stringify({ access_token: 'dummy' }),
};
const codex = (stored) => ({ '.codex/auth.json': JSON.stringify(stored) });

function userWith(files, world = new World()) {
  for (const [path, content] of Object.entries(files)) world.place(`user/${path}`, content);
  const home = { runtime: { env: world.env } };
  return { world, home, setup: { home, passed: [] } };
}

test.each([
  ['a Console key', 'claude', CONSOLE_KEY, 'API'],
  ['a Console profile', 'claude', CONSOLE_PROFILE, 'API'],
  [
    'a plan beside an old Console key',
    'claude',
    { ...CONSOLE_KEY, '.claude/.credentials.json': plan('a') },
    'subscription',
  ],
  ['a key in Codex', 'codex', codex({ auth_mode: 'apikey', OPENAI_API_KEY: 'dummy' }), 'API'],
  ['a key in an older Codex', 'codex', codex({ OPENAI_API_KEY: 'dummy' }), 'API'],
  ['ChatGPT', 'codex', codex({ auth_mode: 'chatgpt', OPENAI_API_KEY: 'dummy', tokens: {} }), 'subscription'],
])('init and status say how %s is billed', async (_name, engine, files, billing) => {
  const { world, setup } = userWith(files);
  expect(await world.ok('init', world.home, '--yes', '--engine', engine)).toContain(`billing: ${billing} (`);
  expect(await world.ok('status')).toContain(`billing: ${billing} (`);
  expect(Boolean((engine === 'claude' ? claudePlan : codexPlan)(setup))).toBe(billing === 'subscription');
});

test("a plan's name outlasts a renewal, and changes with the account", () => {
  const account = (accountUuid) => ({ '.claude.json': JSON.stringify({ oauthAccount: { accountUuid } }) });
  const { world, setup } = userWith({ ...account('one'), '.claude/.credentials.json': plan('first') });
  const name = claudePlan(setup);
  userWith({ '.claude/.credentials.json': plan('second') }, world);
  expect(claudePlan(setup)).toBe(name);
  userWith(account('two'), world);
  expect(claudePlan(setup)).not.toBe(name);
});

test('a copy has only the logins of the MCP servers that are lent, and no refresh token', () => {
  const server = (serverName) => ({ serverName, accessToken: `for-${serverName}`, refreshToken: 'dummy-refresh' });
  const mcpOAuth = { 'tracker|1': server('tracker'), 'mail|2': server('mail') };
  const { home } = userWith({ '.claude/.credentials.json': plan('a', { mcpOAuth }) });
  const copy = JSON.stringify(readPlanLogin(home, ['tracker']).files);
  expect(copy).toContain('for-tracker');
  expect(copy).not.toMatch(/for-mail|dummy-refresh/);
});

test("--billing token stores this shell's token, or says how to get one", async () => {
  const [given, later] = [new World(), new World()];
  const env = { CLAUDE_CODE_OAUTH_TOKEN: 'dummy-oauth-0123456789' };
  await given.run(['init', given.home, '--yes', '--billing', 'token'], { env });
  expect((await given.json('status')).engine.billing).toBe('subscription (CLAUDE_CODE_OAUTH_TOKEN)');
  const forCodex = await later.run(['init', later.home, '--yes', '--billing', 'token', '--engine', 'codex']);
  expect(forCodex.text).toContain('--billing token is for Claude Code');
  expect(await later.ok('init', later.home, '--yes', '--billing', 'token')).toMatch(
    /secret set CLAUDE_CODE_OAUTH_TOKEN .*claude setup-token/,
  );
});

test('a token that is about to run out in mid-wake is renewed, and the copy follows', async () => {
  const { world, home } = userWith({});
  mkdirSync(stateRoot(home.runtime), { recursive: true });
  const loginFor = (accessToken) => ({
    accessToken,
    expiresAt: Date.now() + HOUR,
    isRenewable: true,
    files: { accessToken },
  });
  let login = loginFor('first');
  const renew = async () => {
    login = loginFor('second');
  };
  const job = { home, scratch: world.out, wake: { reserved: { minutes: 30 } }, left: () => ({ tokens: 1 }) };
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const ending = await withLogin({ folders: [], read: () => login, renew }, job, async () => {
    await until(() => world.left('login/accessToken') === 'first');
    // As after a laptop's sleep.
    vi.setSystemTime(Date.now() + 55 * MINUTE);
    await until(() => world.left('login/accessToken') === 'second');
    return { outcome: 'done' };
  });
  expect(ending).toEqual({ outcome: 'done' });
});

// A Mac would be asked through its real `security`.
describe.skipIf(process.platform === 'darwin')('with a script in place of the keychain', () => {
  function macWith(items, files = {}) {
    const { platform } = process;
    Object.defineProperty(process, 'platform', { value: 'darwin' });
    onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }));
    const { world, home } = userWith(files);
    world.env.USER = 'owner';
    const cases = Object.entries(items).map(
      ([service, secret]) => `"find-generic-password -a owner -s ${service} -w") echo '${secret}';;`,
    );
    world.place('bin/security', `#!/bin/sh\ncase "$*" in\n${cases.join('\n')}\n*) exit 44;;\nesac\n`, 0o755);
    return home;
  }

  test('its login outranks a file that was left behind', () => {
    const home = macWith({ 'Claude Code-credentials': plan('live') }, { '.claude/.credentials.json': plan('stale') });
    expect(readPlanLogin(home).accessToken).toBe('live');
  });

  test('a moved folder has an item of its own', () => {
    const moved = `Claude Code-credentials-${hash('sha256', '/moved/claude').slice(0, 8)}`;
    const home = macWith({ 'Claude Code-credentials': plan('usual'), [moved]: plan('moved') });
    home.runtime.env.CLAUDE_CONFIG_DIR = '/moved/claude';
    expect(readPlanLogin(home).accessToken).toBe('moved');
  });

  test('a Console key is found there', () => {
    const home = macWith({ 'Claude Code': 'dummy-console' });
    expect(storedLogin(home)).toBe('console-key');
    expect(readConsoleKey(home)).toBe('dummy-console');
  });
});
