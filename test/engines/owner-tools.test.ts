import { readFileSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { agent, DUMMY_KEY, listener, World } from '../support/world.ts';

const VALUE = 'value-3c9e71b04d';

describe('stored secrets', () => {
  test('a wake gets only those that are for it, and no value enters git or a listing', async () => {
    const world = await agent();
    await world.storeSecret('FOR_WAKES', VALUE, '--for', 'work');
    await world.storeSecret('FOR_DAEMON', `other-${VALUE}`);
    const { held } = await world.wake(
      'env > "$OUT/env"; echo "$FOR_WAKES" > leak.md; selfsame letter "It is $FOR_WAKES"',
    );
    expect(world.left('env')).toContain(`FOR_WAKES=${VALUE}\n`);
    expect(world.left('env')).not.toContain('FOR_DAEMON');
    expect(held).toMatchObject([{ path: 'leak.md' }]);
    expect(await world.json('secret', 'list')).toMatchObject([
      { name: 'FOR_DAEMON', for: [] },
      { name: 'FOR_WAKES', for: ['work'] },
    ]);
    for (const text of [
      world.everyObject(),
      await world.ok('secret', 'list'),
      await world.ok('--json', 'secret', 'list'),
    ])
      expect(text).not.toContain(VALUE);
    expect(statSync(world.state('secrets/FOR_WAKES.json')).mode & 0o777).toBe(0o600);
  });

  test('a new value keeps who gets it, and one that is removed is still kept out of git', async () => {
    const world = await agent();
    await world.storeSecret('TOKEN', VALUE, '--for', 'work');
    expect(await world.storeSecret('TOKEN', 'first line\nsecond line')).toContain('for work wakes');
    await world.wake('printf %s "$TOKEN" > "$OUT/token"');
    expect(world.left('token')).toBe('first line\nsecond line\n');
    await world.ok('secret', 'remove', 'TOKEN');
    const { held } = await world.wake(`printf %s "$TOKEN" > "$OUT/token"; echo ${VALUE} > old.md`);
    expect([world.left('token'), held.length]).toEqual(['', 1]);
  });

  test('a wake can neither set, list nor remove one, nor give itself a tool, a workspace or an action', async () => {
    const world = await agent();
    const commands = [
      'secret set A b',
      'secret list',
      'secret remove A',
      'tool add x -- sh',
      'workspace add /',
      'action add x -- sh',
    ];
    await world.wake(`{ ${commands.map((command) => `selfsame ${command}`).join('; ')}; } 2> "$OUT/errors"`);
    expect(world.left('errors').match(/Only the owner/g)).toHaveLength(commands.length);
  });

  test.each([
    [['A'], ' \n', 'is empty'],
    [['A'], 'x'.repeat(40_000), 'over the limit'],
    [['A'], 'a\0b', 'NUL'],
    [['../A'], VALUE, 'only letters'],
    [[DUMMY_KEY], VALUE, 'not itself a secret'],
    [['PATH'], VALUE, 'set by the runtime'],
    [['A', '--for', 'wrok'], VALUE, 'one of daemon, work'],
  ])('secret set %j is refused (%#)', async (args, input, cause) => {
    const world = await agent();
    const { code, text } = await world.run(['secret', 'set', ...args], { input });
    expect([code > 0, text.includes(DUMMY_KEY), await world.json('secret', 'list')]).toEqual([true, false, []]);
    expect(text).toContain(cause);
  });
});

describe('billing', () => {
  const billing = async (world) => (await world.json('status')).engine.billing;

  test("the shell's key is billed only when the owner says so, and is then stored", async () => {
    const [subscriber, payer] = [new World(), new World()];
    const env = { ANTHROPIC_API_KEY: VALUE };
    await subscriber.run(['init', subscriber.home, '--yes'], { env });
    await payer.run(['init', payer.home, '--yes', '--billing', 'api'], { env });
    expect([await billing(subscriber), await subscriber.json('secret', 'list')]).toEqual([
      "subscription (Claude Code's own login)",
      [],
    ]);
    expect(await billing(payer)).toBe('API (ANTHROPIC_API_KEY)');
    expect(payer.everyObject()).not.toContain(VALUE);
    expect(await subscriber.storeSecret('ANTHROPIC_API_KEY', VALUE, '--for', 'work')).toContain('billing: API');
  });

  test('without its key, API billing does not fall back on a login', async () => {
    const world = new World();
    expect(await world.ok('init', world.home, '--yes', '--billing', 'api')).toContain('secret set ANTHROPIC_API_KEY');
    expect((await world.json('status')).problems.join()).toContain(
      'ANTHROPIC_API_KEY, named in engine.env, has no value',
    );
    world.doWithoutSandbox();
    world.set({ 'engine.command': ['sh', '-c', `touch ${world.out}/ran`] });
    expect(await world.wake()).toMatchObject({ outcome: 'needs-login', reason: expect.stringContaining('secret set') });
    expect(world.left('ran')).toBeUndefined();
  });
});

describe("the owner's tools", () => {
  function installed() {
    const world = new World();
    const mcpServers = {
      tracker: {
        type: 'stdio',
        command: 'node',
        args: ['t.js', '--api-key', `arg-${VALUE}`],
        env: { TRACKER_TOKEN: VALUE, MODE: 'fast' },
      },
      docs: {
        type: 'http',
        url: `http://127.0.0.1:1/mcp?key=url-${VALUE}`,
        headers: { Authorization: `Bearer header-${VALUE}` },
      },
    };
    world.place(
      'user/.claude.json',
      JSON.stringify({ mcpServers, projects: { '/p': { mcpServers: { 'my db': { command: 'node' } } } } }),
    );
    world.place('user/.claude/skills/release/SKILL.md', 'How to release');
    return world;
  }

  test('init offers what is installed and adds none unasked; their keys move to the secrets', async () => {
    const world = installed();
    const before = readFileSync(`${world.env.HOME}/.claude.json`, 'utf8');
    expect(await world.ok('init', world.home, '--yes', '--tool', 'tracker')).toContain('docs, my-db, release');
    expect((await world.json('tool', 'list')).added.map(({ name }) => name)).toEqual(['tracker']);
    for (const name of ['docs', 'release']) await world.ok('tool', 'add', name);
    const reference = (name) => `\${MCP_${name}}`;
    expect((await world.json('config', 'get', 'tools.mcp')).value).toEqual({
      tracker: {
        command: ['node'],
        args: ['t.js', '--api-key', reference('TRACKER_ARG3')],
        env: { TRACKER_TOKEN: reference('TRACKER_TRACKER_TOKEN'), MODE: 'fast' },
      },
      docs: { url: reference('DOCS_URL'), headers: { Authorization: `Bearer ${reference('DOCS_AUTHORIZATION')}` } },
    });
    expect(world.everyObject()).not.toContain(VALUE);
    expect(readFileSync(`${world.env.HOME}/.claude.json`, 'utf8')).toBe(before);
    for (const name of ['docs', 'release']) await world.ok('tool', 'remove', name);
    expect((await world.json('tool', 'list')).offered).toHaveLength(3);
  });

  test.each([
    [['--', 'node', '--header', `Authorization: Bearer ${VALUE}`]],
    [['--env', `DB_PASS=${VALUE}`, '--', 'node']],
    [['--env', `GITHUB_PAT=${VALUE}`, '--', 'node']],
    [['--', 'node', '-e', `SERVICE_API_KEY=${VALUE}`]],
    [['--', 'node', `postgres://me:${VALUE}@localhost/db`]],
    [['--env', `CFG={"apiKey":"${VALUE}"}`, '--', 'node']],
    [['--', 'node', `${VALUE}9f8e7d6c5b4a3210`]],
  ])('the key in %j does not enter git', async (options) => {
    const world = await agent();
    expect((await world.json('tool', 'add', 'x', ...options)).secrets).toHaveLength(1);
    expect(world.everyObject()).not.toContain(VALUE);
  });

  test('a name that is not installed is refused before a home is made, and damaged settings of the CLI offer nothing', async () => {
    const world = installed();
    expect(await world.refused('init', world.home, '--yes', '--tool', 'trakcer')).toContain('There are: tracker');
    expect(world.has('.')).toBe(false);
    world.place('user/.claude.json', '{"mcpServers": [');
    expect(await world.json('init', world.home, '--yes')).toMatchObject({ offeredTools: [{ name: 'release' }] });
  });

  test('doctor starts each server, and says what a broken one printed', async () => {
    const world = await agent();
    await world.ok('tool', 'add', 'broken', '--', 'sh', '-c', 'echo No database >&2; exit 4');
    const remote = Object.assign(await listener(), { status: 401 });
    await world.ok('tool', 'add', 'remote', '--url', remote.url);
    expect(await world.refused('doctor')).toMatch(
      /FAIL +tools +the MCP server broken did not answer.*No database.*\nwarn +tools .*status 401/,
    );
  });
});
