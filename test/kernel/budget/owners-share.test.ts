// Only the owner draws on the owner's share of the day. Anyone else's message waits as the agent's own wakes do.

import { expect, test } from 'vitest';
import { iso } from '../../../src/base/time/time.ts';
import { readRoutines } from '../../../src/features/routines/routine.ts';
import { nextRuns } from '../../../src/features/routines/running.ts';
import { dayLimits } from '../../../src/kernel/budget/allowance.ts';
import { parseSettings } from '../../../src/kernel/settings/parse.ts';
import { onClock } from '../../support/clock.ts';
import { schema } from '../../support/schema.ts';
import { agent, words } from '../../support/world.ts';

const HOURS = { 'wake.hours': '09:00-18:00' };

test("a flood of others' messages waits for the active hours, is paced, and leaves the owner's share", async () => {
  const world = await agent({ ...HOURS, 'budget.day.wakes': 5 });
  const clock = onClock(world, '2027-01-04T03:00Z');
  const starts = [];
  for (let post = 0; post < 9; post++) await clock.call('send', { text: `Build ${post}`, from: 'webhook ci' });
  while (iso(clock.plan().at) < '2027-01-05') {
    await clock.wakeWhenDue();
    starts.push(iso(clock.now).slice(11, 16));
    if (starts.length === 1) expect(world.left('briefing')).toMatch(/Build \d(?:[\s\S]*Build \d){8}/);
    await clock.call('send', { text: 'Another build', from: 'webhook ci' });
  }
  expect(starts).toEqual(['09:00', '09:10', '12:00', '15:00']);

  await clock.call('send', { text: 'Urgent' });
  expect(clock.gap()).toBe(0);
  expect(await clock.wakeWhenDue()).toMatchObject({ outcome: 'done' });
});

test.each([
  ['{day: {wakes: 1}}', 1, 0],
  ['{day: {wakes: 2}}', 1, 1],
  ['{day: {wakes: 9}}', 8, 1],
  ['{day: {wakes: 25}}', 21, 2],
  ['{day: {wakes: 9}, keep: {owner: 0%}}', 9, 0],
  ['{day: {wakes: 3}, keep: {night: 45%}}', 1, 1],
])('with the budget %s, the agent has %i wakes and %i more are kept for the owner', (budget, own, kept) => {
  const { values } = parseSettings(schema, `budget: ${budget}`);
  expect([dayLimits(values, 'self').wakes, dayLimits(values, 'answer').wakes]).toEqual([own, own + kept]);
});

test("what the owner did wakes the agent at once, and anyone else's message after wake.min", async () => {
  const world = await agent({ 'actions.deploy': { command: ['env'], approve: true } });
  const clock = onClock(world, '2027-01-04T12:00Z');
  world.script('selfsame action run deploy; selfsame next sleep');
  await clock.wake();
  world.script('selfsame next sleep');
  const after = async (arrive) => {
    await arrive();
    const waits = [clock.gap(), clock.plan().purpose];
    await clock.wake();
    return waits;
  };
  const drop = (name, fields) => world.write(`inbox/${name}.md`, `---\n${fields}\n---\n\nHello\n`);
  const [{ id }] = (await clock.call('action list')).data.open;

  expect(await after(() => clock.call('action reject', { id }))).toEqual([0, 'answer']);
  expect(await after(() => clock.call('send', { text: 'Hi', from: 'forwarded text' }))).toEqual([0, 'answer']);
  for (const from of ['webhook', 'a script', 'bud laptop', 'selfsame'])
    expect(await after(() => clock.call('send', { text: 'Hi', from })), from).toEqual([10, 'self']);
  expect(await after(() => drop('dropped', `at: ${iso(clock.now)}`))).toEqual([10, 'self']);
  expect(await after(() => drop('from-a-wrong-clock', 'at: 2031-01-01T00:00:00Z'))).toEqual([0, 'self']);
});

test("others' messages crowd the owner's neither out of the briefing nor out of the inbox", async () => {
  const world = await agent();
  for (let post = 0; post < 450; post++)
    world.write(`inbox/M-${100_000 + post}.md`, `---\nfrom: webhook\nat: 2020-01-01\n---\n\n${words(30)}\n`);
  expect(await world.refused('send', '--from', 'ci', 'One more')).toContain('kept for the owner');
  await world.ok('send', `Urgent: ${words(100)}`);
  expect(await world.ok('brief')).toContain(`Urgent: ${words(100)}`);
});

test('an outside message to a routine waits for the active hours, unless no model is needed', async () => {
  const world = await agent(HOURS);
  world.write('routines/triage.md', '---\nschedule: none\n---\n\nRead the builds.\n');
  world.write('routines/count.md', '---\nschedule: none\ncommand: ls\n---\n');
  const clock = onClock(world, '2027-01-04T03:00Z');
  const due = () =>
    Object.fromEntries(
      nextRuns(clock.home, readRoutines(clock.home).routines).map(({ routine, at }) => [routine.name, iso(at)]),
    );
  for (const to of ['triage', 'count']) await clock.call('send', { text: 'Red', from: 'webhook', to });
  expect(due()).toEqual({ triage: iso(Date.parse('2027-01-04T09:00Z')), count: iso(clock.now) });
  await clock.call('send', { text: 'Look now', to: 'triage' });
  expect(due().triage).toBe(iso(clock.now));
});
