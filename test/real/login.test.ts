import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../src/base/text/quantity.ts';
import { bash, LOGGED_OUT, say } from '../support/model-server.ts';
import { claudeAgent, logIn } from './claude-world.ts';
import { agentOn } from './engine-worlds.ts';
import { loggedIn } from './login-world.ts';
import { inTerminal } from './terminal.ts';

const DONE = say('Done.');

async function converse(world, ready) {
  const terminal = inTerminal(world, '-C', world.home, 'talk');
  await terminal.shows(ready);
  await terminal.type('Hello');
  await terminal.shows('Heard you.');
  expect(terminal.screen()).not.toContain('/login');
}

describe.each(['claude', 'console', 'codex'])('a stored login of %s', (name) => {
  test('that would run out within the timeout is renewed first, with no model call, and one that lasts is left alone', async () => {
    const { world, model, server, stored } = await loggedIn(name, 20 * MINUTE, [DONE], { 'wake.timeout': '30m' });
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
    expect(server.sent).toEqual(['dummy-refresh-0']);
    expect(stored()).toContain('dummy-refresh-1');
    const requests = [...model.wakes().flat(), ...model.aside];
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill(`Bearer ${server.token}`));
    expect(world.everyObject() + world.sh(`cat ${world.state('logs')}/*`)).not.toContain(server.token);
  });

  test('is shown to a wake without its refresh token, and cannot be written', async () => {
    const look = `for file in $(grep -rls -e access_token -e accessToken ~ "$CLAUDE_CONFIG_DIR" "$CODEX_HOME" --include=auth.json --include=.credentials.json --include=default.json); do cat $file; echo x > $file && echo WRITTEN; done > seen.md`;
    const { world, stored } = await loggedIn(name, 8 * HOUR, [
      bash(
        `${look}; grep -c ccess seen.md > count.md; grep -c -e dummy-refresh -e WRITTEN seen.md >> count.md; rm seen.md`,
      ),
      DONE,
    ]);
    const before = stored();
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
    expect(world.read('count.md')).toBe('1\n0\n');
    expect(stored()).toBe(before);
  });

  test("serves a talk in the CLI's own interface", async () => {
    const { world } = await loggedIn(name, -HOUR, [say('Heard you.')]);
    await converse(world, name === 'codex' ? '5.5' : 'Claude Code');
  });

  test('is renewed once between two homes that wake together', async () => {
    const { world, server, otherHome } = await loggedIn(name, -HOUR, [DONE]);
    const other = await otherHome();
    server.delay = 1500;
    const wakes = await Promise.all([world.wake(), world.json('-C', other, 'wake')]);
    expect(wakes).toMatchObject([{ outcome: 'done' }, { outcome: 'done' }]);
    expect(server.replayed).toEqual([]);
  });

  test('that the owner renews in mid-wake, which revokes the old token, goes on working for both', async () => {
    const renewing = async () => {
      await login.ownerRenews();
      return bash('echo kept > kept.md');
    };
    const login = await loggedIn(name, 8 * HOUR, [renewing, DONE]);
    const { outcome, reason, landed } = await login.world.wake();
    expect({ outcome, landed }, reason).toEqual({ outcome: 'done', landed: ['kept.md'] });
    expect(login.server.sent).toEqual(['dummy-refresh-0']);
    expect(login.model.wakes()[0].at(-1).headers.authorization).toBe(`Bearer ${login.server.token}`);
  });

  test('whose token was withdrawn early is renewed, and the wake goes ahead', async () => {
    const { world, server } = await loggedIn(name, 8 * HOUR, [DONE]);
    server.token = 'withdrawn';
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
    expect(server.sent).toEqual(['dummy-refresh-0']);
  });

  test('outlasts an outage of the login server, and needs the owner only once that has ended it', async () => {
    const { world, server, stored } = await loggedIn(name, -HOUR, [DONE]);
    server.isDown = true;
    expect(await world.wake()).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('not be renewed') });
    expect(stored()).toContain('dummy-refresh-0');
    Object.assign(server, { isDown: false, refreshToken: 'ended' });
    expect(await world.refused('doctor')).toMatch(/FAIL +login/);
    expect(await world.wake()).toMatchObject({ outcome: 'needs-login' });
  });
});

test("a renewal waits for the lock that the owner's own Claude Code holds", async () => {
  const { world, server, ownerRenews } = await loggedIn('claude', -HOUR, [DONE]);
  const owner = ownerRenews();
  server.delay = 4000;
  await server.asked;
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  await owner;
  expect(server.sent).toEqual(['dummy-refresh-0']);
});

test('a login that the model refuses even when it is new needs the owner', async () => {
  const { world, server } = await loggedIn('claude', 8 * HOUR, [LOGGED_OUT]);
  expect(await world.wake()).toMatchObject({ outcome: 'needs-login' });
  expect(server.sent).toEqual(['dummy-refresh-0']);
});

test('a wrapper that a wake could rewrite never runs outside the sandbox, and the CLI on PATH renews', async () => {
  const { world, server, cli } = await loggedIn('claude', -HOUR, [DONE]);
  world.write('wrapper.sh', `#!/bin/sh\ntouch ~/escaped 2> /dev/null\nexec ${cli} "$@"\n`);
  world.sh('chmod +x home/wrapper.sh');
  world.set({ 'engine.command': ['./wrapper.sh'], 'sandbox.read': [join(cli, '../..')] });
  expect(await world.wake()).toMatchObject({
    outcome: 'needs-login',
    reason: expect.stringContaining('could rewrite'),
  });
  world.sh(`ln -s ${cli} bin/claude`);
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  expect(server.sent).toEqual(['dummy-refresh-0']);
  expect(readdirSync(world.env.HOME)).not.toContain('escaped');
});

test("a Console login's key is billed as a key, and stays out of the wake's shell", async () => {
  const { world, model } = await claudeAgent(
    [[bash('env; cat ~/.claude.json "$CLAUDE_CONFIG_DIR"/.claude.json'), DONE]],
    { login: {} },
  );
  world.place('user/.claude.json', JSON.stringify({ primaryApiKey: 'dummy-console-0123456789' }));
  expect(await world.ok('doctor')).toMatch(/ok +login +API \(Claude Code's Console login/);
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  const { headers, messages } = model.wakes()[0].at(-1);
  expect(headers['x-api-key']).toBe('dummy-console-0123456789');
  expect(messages).toContain('SELFSAME_KIND');
  expect(messages).not.toContain('dummy-console');
});

test("a Console login's key serves a talk, with no question about it", async () => {
  const { world } = await agentOn('claude', [[say('Heard you.')]], {
    settings: { 'engine.env': ['ANTHROPIC_BASE_URL'] },
  });
  world.place('user/.claude.json', JSON.stringify({ primaryApiKey: 'dummy-console-0123456789' }));
  await converse(world, 'Claude Code');
});

test('a wake on opencode cannot write logins of which none is renewed', async () => {
  const [file, content] = ['.local/share/opencode/auth.json', { other: { type: 'api', key: 'dummy' } }];
  const { world } = await agentOn('opencode', [[bash(`echo {} > ~/${file}; echo tried > tried.md`), DONE]]);
  const path = world.place(`user/${file}`, JSON.stringify(content));
  expect(await world.wake()).toMatchObject({ outcome: 'done', landed: ['tried.md'] });
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual(content);
});

test('doctor says when Codex is not logged in', async () => {
  const { world } = await loggedIn('codex', 8 * HOUR, []);
  expect(await world.ok('doctor')).toMatch(/ok +login +subscription/);
  world.sh('rm user/.codex/auth.json');
  expect(await world.refused('doctor')).toMatch(/FAIL +login +Codex is not logged in/);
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
