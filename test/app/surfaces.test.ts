import { spawnSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { describe, expect, test } from 'vitest';
import { packageRoot, packageVersion, selfCommand } from '../../src/base/system/package.ts';
import { ask } from '../../src/kernel/wake/connection.ts';
import { agent, World, words } from '../support/world.ts';

/** Starts a wake that waits, and returns its socket and a way to end it. */
async function openWake(world) {
  world.script('printf %s "$SELFSAME_SOCKET" > "$OUT/socket"; pause midway');
  const running = world.run(['wake', '--json']);
  await world.paused('midway');
  const finish = async () => {
    world.release('midway');
    return JSON.parse((await running).stdout);
  };
  return { socket: world.left('socket'), finish };
}

describe("a wake's tools", () => {
  test("are served over MCP, without the owner's", async () => {
    const world = await agent();
    const { socket, finish } = await openWake(world);
    const client = new Client({ name: 'test', version: '0' });
    const env = { ...world.env, SELFSAME_SOCKET: socket };
    await client.connect(new StdioClientTransport({ command: selfCommand[0], args: [selfCommand[1], 'mcp'], env }));
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['letter', 'next', 'tell', 'ask', 'directive_claim', 'inbox_done', 'other_tool']),
    );
    const names = [...tools.map(({ name }) => name), ...tools.at(-1).description.match(/\w+_\w+/g)];
    const ownerLike = names.filter((name) => /close|add|apply|config|send|undo|lift/.test(name));
    expect(ownerLike.sort()).toEqual(['task_add', 'task_close', 'watch_add']);
    // It is not listed, and still answers to its name.
    expect(await client.callTool({ name: 'inbox_list' })).toMatchObject({ content: [{ text: 'The inbox is empty.' }] });

    expect(await client.callTool({ name: 'letter', arguments: { text: words(300) } })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('300 words') }],
    });
    expect(await client.callTool({ name: 'letter', arguments: { text: 5 } })).toMatchObject({ isError: true });
    await client.callTool({ name: 'letter', arguments: { text: 'Over MCP' } });
    await client.close();
    expect((await world.json('show', (await finish()).id)).letters).toMatchObject([{ text: 'Over MCP' }]);
  });

  test('the connection refuses bad, huge and endless requests, and closes with the wake', async () => {
    const world = await agent();
    const { socket, finish } = await openWake(world);
    const raw = async (text) => Buffer.concat(await connect(socket).end(text).toArray()).toString();
    expect(await raw('nonsense')).toContain('not a request');
    expect(await raw('x'.repeat(256 * 1024 + 1))).toContain('limited to 256 KB');
    await expect(ask(socket, 'directive close', { id: 'OD-001' })).rejects.toThrow('Only the owner');
    await expect(ask(socket, 'tell', { text: 'hi', from: 'owner' })).rejects.toThrow('no parameter `from`');
    for (let requests = 2; requests < 500; requests++) await ask(socket, 'inbox list', {});
    await expect(ask(socket, 'inbox list', {})).rejects.toThrow('may make 500 requests');
    await ask(socket, 'letter', { text: 'It can still end well.' });
    expect(await finish()).toMatchObject({ outcome: 'done' });
    await expect(ask(socket, 'tell', { text: 'late' })).rejects.toThrow('this wake is over');
  });
});

describe('the command line', () => {
  test('wrong usage exits 2, a refusal exits 1, and --json is JSON either way', async () => {
    const world = await agent();
    for (const args of [
      ['wkae'],
      ['show'],
      ['log', '--limit', 'many'],
      ['directive', 'add', 'x', '--priority', 'asap'],
      ['held', 'aply', 'x'],
    ]) {
      const { code, stdout, stderr } = await world.run(['--json', ...args]);
      expect([code, stderr], args.join(' ')).toEqual([2, expect.stringContaining('error: ')]);
      expect(JSON.parse(stdout).error).toBeTruthy();
    }
    expect(await world.refused('letter', 'hi')).toContain('only inside a wake');
    expect(await world.json('show', 'nope')).toEqual({
      error: 'There is no wake `nope`.',
      hint: '`selfsame log` lists them.',
    });
    expect(await world.refused('-C', world.out, 'status')).toContain('There is no home');
    expect((await world.run(['directive', 'ad', 'hi'])).stderr).toContain('Did you mean add?');
    rmSync(join(world.bin, 'git'));
    expect(await world.refused('wake')).toContain('git was not found on PATH');
  });

  test('finds the home around the current folder, and takes text as words, as a list item or from stdin', async () => {
    const world = await agent();
    await world.run(['send', 'two', 'words'], { cwd: world.path('ledger') });
    await world.ok('send', '- a list item', '-C', world.home);
    await world.run(['send'], { input: 'from\r\nstdin\r\n' });
    expect((await world.json('inbox')).map(({ text }) => text)).toEqual(['two words', '- a list item', 'from\nstdin']);
  });

  test("an agent's words cannot control the terminal", async () => {
    const world = await agent();
    world.script(`E=$(printf '\\033[2J'); echo "$E"; selfsame tell "$E hi"; selfsame letter "$E hi"`);
    const shown = (await world.ok('wake')) + (await world.ok('outbox')) + (await world.ok('show', 'last'));
    expect(shown).toContain('[2J hi');
    expect(shown).not.toContain('\x1b');
  });

  test('prints its version, and on an old Node says how to get a newer one', async () => {
    const world = new World();
    expect([await world.ok('--version'), await world.ok('-V')]).toEqual(Array(2).fill(`${packageVersion()}\n`));
    const old = `Object.defineProperty(process.versions, 'node', { value: '22.17.1' }); require(${JSON.stringify(selfCommand[1])})`;
    const { status, stderr } = spawnSync(process.execPath, ['-e', old], { env: world.env, encoding: 'utf8' });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/needs Node 22\.18.*\n.*nodejs\.org/)]);
  });
});

test('the demo plays wakes through the real runtime, and writes only to its scratch folder', () => {
  const world = new World();
  const env = { ...world.env, TMPDIR: world.out };
  const { status, stdout } = spawnSync(process.execPath, [selfCommand[1], 'demo'], {
    env,
    encoding: 'utf8',
  });
  expect([status, stdout]).toEqual([
    0,
    expect.stringMatching(/scripted[\s\S]*claim is verified[\s\S]*held P-\w+: MEMORY\.md/),
  ]);
  const left = readdirSync(world.out).filter((name) => name !== 'node-compile-cache');
  expect([readdirSync(world.env.HOME), left]).toEqual([[], [expect.stringMatching(/^selfsame-demo-/)]]);
});

test('the reference is up to date (npm run docs)', () => {
  const { status, stderr } = spawnSync(process.execPath, [join(packageRoot, 'scripts/reference.ts'), '--check'], {
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([0, '']);
});
