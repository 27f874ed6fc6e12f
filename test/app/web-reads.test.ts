// The operations that the dashboard's timeline, charts and graph rest on.

import { beforeAll, expect, test } from 'vitest';
import { DAY, MINUTE } from '../../src/base/text/quantity.ts';
import { systemRuntime } from '../../src/features.ts';
import { scriptedWake } from '../support/lived-in.ts';
import { demoHome, sharedWorlds } from '../support/web.ts';

const newWorld = sharedWorlds();
const noon = Math.ceil(Date.now() / DAY) * DAY + DAY / 2;
const dateOf = (day) => new Date(noon + day * DAY).toISOString().slice(0, 10);
const wakes = [];
let [world, call, now] = [undefined, undefined, noon];

const remember = (name, body) => call('remember', { name, description: `On ${name}`, body, force: true });
const sizeOf = (...names) =>
  names.reduce((sum, name) => sum + Buffer.byteLength(world.read(`memory/work/${name}.md`)), 0);

beforeAll(async () => {
  world = newWorld();
  call = await demoHome(world, { ...systemRuntime, now: () => now, init: ['--mission', 'Keep notes.'] });
  const wake = async () => {
    now += MINUTE;
    wakes.unshift((await call('wake')).id);
  };
  await remember('hub', 'Nothing yet.');
  await remember('gone', 'Soon forgotten.');
  await wake();
  await wake();
  await call('spend', { usd: '2', what: 'Paper' });
  now += 2 * DAY;
  await call('forget', { note: 'gone' });
  await remember('hub', 'It leads to [[near]], and to [[nothing]].');
  await remember('near', 'Then comes [[far]].');
  await remember('far', 'And last [[beyond]].');
  await remember('beyond', 'The end.');
  await wake();
});

test('the log goes on from a wake or a date, across days', async () => {
  const ids = async (input) => (await call('log', input)).map(({ id }) => id);
  expect(await ids({ limit: 2 })).toEqual(wakes.slice(0, 2));
  for (const [index, before] of wakes.entries()) expect(await ids({ before })).toEqual(wakes.slice(index + 1));
  expect(await ids({ before: dateOf(2) })).toEqual(wakes.slice(1));
  await expect(call('log', { before: 'last tuesday' })).rejects.toThrow("must be a wake's id, or a date");
});

test('spending has each day since the first, and sees what is booked later', async () => {
  const days = async () => (await call('spending')).map(({ date, wakes, usd }) => [date, wakes, usd]);
  expect(await days()).toEqual([
    [dateOf(0), 2, 2],
    [dateOf(1), 0, 0],
    [dateOf(2), 1, 0],
  ]);
  await call('spend', { usd: '0.5', what: 'Ink' });
  expect((await days())[2]).toEqual([dateOf(2), 1, 0.5]);
  await expect(call('spending', { days: 367 })).rejects.toThrow('at most 366');
});

test('growth counts what each day ended with, through rewrites and deletions', async () => {
  const last = {
    date: dateOf(2),
    notes: 4,
    bytes: sizeOf('hub', 'near', 'far', 'beyond'),
    kernel: Buffer.byteLength(world.read('MEMORY.md')),
  };
  const points = await call('memory growth', { days: 3 });
  expect(points.map(({ notes }) => notes)).toEqual([2, 2, 4]);
  expect(points[2]).toEqual(last);
  await remember('late', 'One more.');
  expect((await call('memory growth', { days: 3 })).map(({ notes }) => notes)).toEqual([2, 2, 5]);
  expect(await call('memory growth', { days: 1 })).toEqual([{ ...last, notes: 5, bytes: last.bytes + sizeOf('late') }]);
});

test('the graph has what lies within two links, and the tiers agree with `memory sizes`', async () => {
  const { notes, links } = await call('memory graph', { note: 'hub' });
  expect(notes.map(({ name }) => name)).toEqual(['hub', 'near', 'far']);
  expect(links).toEqual([0, 1].map((index) => ({ from: notes[index].path, to: notes[index + 1].path })));
  expect((await call('memory graph')).links).toHaveLength(3);
  const [sizes, { tiers, budgets }] = [await call('memory sizes'), await call('memory tiers')];
  expect(Object.fromEntries(tiers.map(({ tier, ...size }) => [tier, size]))).toEqual(sizes.tiers);
  expect(budgets[0]).toMatchObject({ path: 'MEMORY.md', bytes: sizes.kernel.bytes, limit: sizes.kernel.limit });
});

test("a wake's diff has its work and not its record, and says where it is cut", async () => {
  const { diff } = await call('show', { id: wakes.at(-1), diff: true });
  expect(diff).toContain('+A scripted stand-in for work on: Keep notes.');
  expect(diff).not.toContain('ledger/');
  const id = await scriptedWake(
    world,
    () => call('wake'),
    'for n in a b; do yes "$n line" | head -n 30000 > $n.txt; done',
  );
  const long = await call('show', { id, diff: true });
  expect(long.diff.length).toBeLessThan(310 * 1024);
  expect(long.diff).toMatch(/Cut here. `git show \w+` has it all.$/);
});
