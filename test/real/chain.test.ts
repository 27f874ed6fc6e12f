import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, say, TURN, tool, usageLimit, use } from '../support/model-server.ts';
import { FAST, until, words } from '../support/world.ts';
import { claudeAgent, SUBSCRIPTION, survivors } from './claude-world.ts';

const MISSION = 'Keep the almanac: one entry a day, "plain" & <short>.\n\n  - 日本語でも書く\n  - never use `rm -rf`';
const TASK = 'Write almanac/winter.md — with $5 spent at most: really.';
const letter = (name) => `Letter ${name}: naïve café, 雪, \`code\`, $HOME and a \\backslash.\n\n${words(160, name)}`;

test('the daemon drives the real Claude Code CLI through a chain of wakes, a kill and a usage limit', async () => {
  let resetsAt = 0;
  const write = (path, content) => () => use('Write', { file_path: world.state('desk', path), content });
  const { world, model } = await claudeAgent(
    [
      [
        write('almanac/winter.md', 'Snow.\n'),
        () =>
          use('Edit', {
            file_path: world.state('desk/almanac/winter.md'),
            old_string: 'Snow',
            new_string: 'Deep snow',
          }),
        bash('mkdir -p journal && echo "Began the almanac." >> journal/log.md && selfsame tell "Winter is written."'),
        tool('directive_claim', { id: 'OD-002', evidence: 'almanac/winter.md exists' }),
        tool('letter', { text: letter('one') }),
        tool('next', { duration: '1s' }),
        say('Done.'),
      ],
      [
        tool('letter', { text: letter('two') }),
        write('almanac/spring.md', 'Half written\n'),
        () => bash(`setsid sleep 600 & : > ${world.out}/midway.here; sleep 600`),
      ],
      [
        () => {
          resetsAt = Date.now() + 6000;
          return usageLimit(resetsAt);
        },
      ],
      [
        (request) => tool('inbox_done', { id: /M-[0-9a-f]{6}/.exec(request.messages)[0] }),
        write('almanac/spring.md', 'Thaw.\n'),
        tool('letter', { text: letter('four') }),
        tool('next', { duration: '1s' }),
        say('Done.'),
      ],
      [
        tool('ask', { text: 'Shall I do summer?' }),
        tool('letter', { text: letter('five') }),
        tool('next', { duration: '3h' }),
        say('Done.'),
      ],
    ],
    { login: SUBSCRIPTION, settings: FAST, mission: MISSION },
  );
  // A kernel of exactly its budget, far past what a hook or an auto-memory file would carry.
  const head = `${world.read('MEMORY.md')}\nSTART\n${'核心の一行です。\n'.repeat(250)}MIDDLE\n`;
  const kernel = `${head}${'x'.repeat(16 * 1024 - Buffer.byteLength(head) - 5)}\nEND\n`;
  world.write('MEMORY.md', kernel);
  await world.ok('directive', 'add', TASK, '--check', 'grep -q "Deep snow" almanac/winter.md');

  const first = world.start(['run']);
  await world.paused('midway');
  await world.ok('send', 'How is spring going?');
  first.kill('SIGKILL');
  await first.done;
  await until(() => survivors(world).length === 0);

  const second = world.start(['run']);
  await until(async () => (await world.json('log')).filter((wake) => wake.outcome).length === 5, 'five wakes');
  second.kill('SIGTERM');
  expect((await second.done).code).toBe(0);

  const log = (await world.json('log')).reverse();
  expect(log.map((wake) => wake.outcome)).toEqual(['done', 'interrupted', 'limited', 'done', 'done']);
  expect(log[1].cause).toBe('the last wake asked for 1s');
  expect(log[4].cause).toBe('the last wake asked for 1s');

  const wakes = model.wakes();
  expect(wakes).toHaveLength(5);
  for (const request of wakes.flat()) {
    expect(request.system).toContain(kernel);
    expect(request.system).toContain(MISSION);
    expect(request.system).toContain(TASK);
    expect(request.body.model).toBe('claude-sonnet-5-5');
  }
  const briefings = wakes.map((requests) => requests[0].messages);
  expect(briefings[1]).toContain(letter('one'));
  expect(briefings[1]).toContain('OD-002 is claimed, verified');
  expect(briefings[2]).toContain(letter('two'));
  expect(briefings[2]).toContain('This wake ended as interrupted');
  expect(briefings[2]).toContain('added almanac/spring.md');
  expect(briefings[3]).toContain(letter('two'));
  expect(briefings[3]).toContain('How is spring going?');
  expect(briefings[4]).toContain(letter('four'));
  expect(briefings[4]).not.toContain('How is spring going?');
  expect(wakes[0][0].body.tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(['mcp__selfsame__letter', 'mcp__selfsame__next', 'mcp__selfsame__directive_claim']),
  );
  expect(wakes[3][0].at).toBeGreaterThanOrEqual(resetsAt);

  // The cached part is the same in every wake, and the receipt's hash is of the bytes that the model got.
  const stable = wakes.map(([request]) => request.system.slice(request.system.indexOf('# How you live')));
  expect(new Set(stable).size).toBe(1);
  const sent = stable[0].slice(stable[0].indexOf('# Your kernel'), stable[0].indexOf('# Directives'));
  const { receipt } = await world.json('show', log[0].id);
  expect(receipt.parts.find(({ name }) => name === 'kernel').sha256).toBe(
    createHash('sha256').update(sent).digest('hex'),
  );
  expect(receipt.sandbox.active).toBe(true);

  // Every answered request is paid for, the killed wake's too.
  for (const [index, turns] of [7, 3, 0, 5, 4].entries()) {
    expect(log[index].usage.tokens).toBe(turns * TURN.tokens);
    expect(log[index].usage.usd).toBeCloseTo(turns * TURN.usd, 6);
  }
  expect(world.read('almanac/winter.md')).toBe('Deep snow.\n');
  expect(world.read('almanac/spring.md')).toBe('Thaw.\n');
  expect((await world.json('outbox')).map(({ text }) => text)).toEqual(['Winter is written.', 'Shall I do summer?']);
  expect(survivors(world)).toEqual([]);
  world.expectSound();

  const clone = join(world.root, 'clone');
  world.git('clone', '-q', world.home, clone);
  const [here, there] = [await world.json('status'), await world.json('-C', clone, 'status')];
  expect(there.role).toBe('bud');
  expect(Date.parse(there.nextWakeAt) - Date.parse(log[4].endedAt)).toBeCloseTo(3 * 3600_000, -3);
  expect([there.nextWakeAt, there.spend]).toEqual([here.nextWakeAt, here.spend]);
  expect(there.spend.month.usd).toBeCloseTo(19 * TURN.usd, 6);
  const directives = await world.json('-C', clone, 'directive', 'list');
  expect(directives).toEqual(await world.json('directive', 'list'));
  expect(directives).toMatchObject([
    { text: MISSION, status: 'open' },
    { text: TASK, status: 'claimed', claim: { verified: true } },
  ]);
});
