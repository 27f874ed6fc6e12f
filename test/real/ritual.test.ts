import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, say, tool } from '../support/model-server.ts';
import { agent } from '../support/world.ts';
import { claudeAgent } from './claude-world.ts';
import { agentOn, ENGINES } from './engine-worlds.ts';

const review = (name, input) => [tool('bet_draw'), tool(name, input), say('Done.')];
const defer = (because) => review('bet_defer', { because, until: '2d' });
const touch = (name) => bash(`echo work > ${name}.md; touch "$SELFSAME_WORKSPACES/app/${name}"`);

test('on Claude Code: yes, armed, deferred twice, rut, killed, and then its own tripwire', async () => {
  const { world, model } = await claudeAgent(
    [
      [
        tool('bet_open', { slot: 'product', title: 'A tide widget', lane: 'sailing', medium: 'software' }),
        ...review('bet_answer', { answer: 'yes', because: 'It is nearly ready and only needs polish.' }),
      ],
      review('bet_answer', { answer: 'yes', because: 'It only needs polish, and is nearly ready.' }),
      [tool('bet_draw'), tool('bet_answer', { answer: 'yes', because: 'A club asked for it.' }), ...defer('Busy.')],
      defer('Still busy.'),
      defer('Tomorrow, for sure.'),
      [touch('stuck'), tool('letter', { text: 'In a rut.' }), say('Done.')],
      [
        tool('bet_kill', {
          slot: 'product',
          because: 'Nobody has asked.',
          tripwire: 'Anything that is always one polish away from launch.',
        }),
        say('Done.'),
      ],
      [
        touch('free'),
        tool('bet_open', { slot: 'product', title: 'A knot trainer' }),
        tool('bet_open', { slot: 'product', title: 'A knot trainer', clear: ['TW-001: It is on sale today.'] }),
        say('Done.'),
      ],
    ],
    { settings: { 'ritual.enabled': true, 'ritual.interval': '0s' } },
  );
  await world.ok('workspace', 'add', world.repository('app').checkout);

  const inRut = 'grep -q "state: rut" bets/slots/product.md && touch "$SELFSAME_WORKSPACES/app/watched"';
  await world.ok('watch', 'add', 'A way round the rut.', '--command', inRut);

  const [states, wakes] = [[], []];
  for (let at = 0; at < 8; at++) {
    wakes.push(await world.wake());
    const [bet] = await world.json('bet', 'list');
    states.push(bet ? `${bet.state} ${bet.count} ${bet.deferrals}` : 'none');
  }
  expect(states).toEqual([
    ...['open 1 0', 'armed 2 0', 'armed 2 1', 'armed 2 2'],
    ...['rut 3 2', 'rut 3 2', 'none', 'open 0 0'],
  ]);
  const heard = model.wakes().map((requests) => requests.at(-1).messages);
  expect(heard[2]).toContain('a plain yes is refused');
  expect(heard[5]).toMatch(/First: a rut.*Read-only file system/s);
  expect(wakes[5].held.map(({ path }) => path)).toEqual(['stuck.md']);
  expect(['stuck', 'watched', 'free'].filter((name) => existsSync(world.state('workspaces/app', name)))).toEqual([
    'free',
  ]);
  expect(heard[7]).toMatch(/Answer the tripwires first.*one polish away/s);
  expect(heard[7]).not.toContain('tide widget');
  world.expectSound();
});

test.each(Object.keys(ENGINES))('on %s, a cold wake runs inside the move, and its verdict counts', async (name) => {
  const work = review('bet_answer', { answer: 'yes', because: 'Subscribers want more editions.' });
  const { world, model } = await agentOn(name, [work, [say('A: 1')]], { settings: { 'ritual.interval': '0s' } });
  await world.ok('bet', 'open', 'content', 'A tide newsletter');
  await world.ok('bet', 'draw');
  await world.ok('bet', 'answer', 'yes', '--because', 'Readers keep asking for the next issue.');
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  const [asking, cold] = model.wakes();
  expect(asking.at(-1).messages).toContain('That repeats an earlier rationale');
  expect(cold).toHaveLength(1);
  expect(JSON.stringify(cold[0].tools)).not.toContain('other_tool');
});

test('with the local model, a rationale in other words is a repeat, and another reason is not', async () => {
  const world = await agent({ 'ritual.interval': '0s', 'search.semantic': 'local' });
  world.env.XDG_DATA_HOME = join(import.meta.dirname, 'vendor/data');
  await world.ok('bet', 'open', 'product', 'A tide widget');
  const counts = [];
  for (const because of [
    'The tide widget is much cheaper than its competitors.',
    'The tide widget works offline, out at sea.',
    'No rival charges so low a price.',
  ]) {
    await world.ok('bet', 'draw');
    counts.push((await world.json('bet', 'answer', 'yes', '--because', because)).count);
  }
  expect(counts).toEqual([1, 1, 2]);
});
