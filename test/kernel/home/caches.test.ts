import { hash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { keepGrowth } from '../../../src/features/memory/growth.ts';
import { onClock } from '../../support/clock.ts';
import { agent, note } from '../../support/world.ts';

const SUMS = '.git/selfsame/day-sums';
const CHECKED = '.git/selfsame/indexes-checked';
const SHOWN = '.git/selfsame/notes-shown';
const GROWTH = '.git/selfsame/growth';
const SAVED = new Date('2026-01-01');

/** A wake on each of three days, of which the first two are summed. */
async function threeDays() {
  const world = await agent({ timezone: 'UTC' });
  const clock = onClock(world, '2027-01-04T23:00Z');
  const { now } = Date;
  // Files then look old enough for their times to be trusted.
  const later = vi.spyOn(Date, 'now').mockImplementation(() => now() + 60_000);
  onTestFinished(() => later.mockRestore());
  for (const gap of ['0s', '1d', '1d']) {
    clock.advance(gap);
    expect((await clock.wake()).outcome).toBe('done');
    utimesSync(world.path(`ledger/${clock.home.today()}.jsonl`), SAVED, SAVED);
  }
  later.mockRestore();
  expect(world.read(SUMS).match(/^\S+/gm)).toEqual(['2027-01-04', '2027-01-05']);
  const spend = async () => (await clock.call('status')).data.spend;
  return { world, clock, spend };
}

test('an edit of an old ledger file counts at once, though it keeps the size and the time', async () => {
  const { world, clock, spend } = await threeDays();
  const path = world.path('ledger/2027-01-04.jsonl');
  writeFileSync(path, readFileSync(path, 'utf8').replace('"charged":{"usd":0', '"charged":{"usd":7'));
  utimesSync(path, SAVED, SAVED);
  const kept = world.read(SUMS);
  expect((await spend()).month.charged.usd).toBe(7);
  expect(world.read(SUMS)).toBe(kept);
  world.set({ 'budget.month.usd': 7 });
  expect((await clock.wake()).reason).toContain("The month's cap is reached");
  // It has only just changed, and could change again unseen.
  clock.advance('1d');
  await clock.wake();
  expect(world.read(SUMS)).not.toContain('2027-01-04 ');
});

test('the sums of past days may be damaged or missing, and reading does not write them', async () => {
  const { world, spend } = await threeDays();
  const [before, kept] = [await spend(), world.read(SUMS)];
  expect(before.month.wakes).toBe(3);
  for (const text of [kept.replaceAll('"wakes":1', '"wakes":9'), kept.slice(0, -20), '\0{']) {
    world.write(SUMS, text);
    expect(await spend()).toEqual(before);
  }
  rmSync(world.path(SUMS));
  expect(await spend()).toEqual(before);
  expect(world.has(SUMS)).toBe(false);
});

test('a summed day is divided where the month begins in a new zone', async () => {
  const world = await agent({ timezone: 'UTC' });
  const clock = onClock(world, '2027-01-31T09:00Z');
  for (const gap of ['0s', '14h', '2d']) {
    clock.advance(gap);
    await clock.wake();
  }
  expect((await clock.call('status')).data.spend.month.wakes).toBe(1);
  world.set({ timezone: 'Asia/Tokyo' });
  clock.home.reload();
  expect((await clock.call('status')).data.spend.month.wakes).toBe(2);
});

test('indexes that were found true are rewritten after any edit that bears on them', async () => {
  const world = await agent();
  const clock = onClock(world, '2027-01-04T09:00Z');
  const indexAfter = async (edit) => {
    await clock.wake();
    expect(world.read(CHECKED)).toContain(world.git('rev-parse', 'HEAD:memory'));
    edit();
    await clock.wake();
    return world.read('memory/work.md');
  };
  world.write('memory/work/a.md', note('First', 'Text.'));
  await clock.wake();
  expect(await indexAfter(() => world.write('memory/work/a.md', note('Second', 'Text.')))).toContain('Second');
  expect(await indexAfter(() => world.write('memory/work.md', 'Scribbled.\n'))).toContain('Second');
  expect(await indexAfter(() => world.write(CHECKED, '\0['))).toContain('Second');
  expect(await indexAfter(() => world.write('.gitignore', 'a.md\n'))).not.toContain('Second');
});

test('the growth that a night kept yields to new commits, and may be damaged', async () => {
  const world = await agent();
  // A process that has counted a commit once would not read the file again.
  world.isWarm = false;
  const notes = async () => (await world.json('memory', 'growth')).at(-1).notes;
  const commit = (name) => {
    world.write(`memory/work/${name}.md`, note(name, 'Text.'));
    world.git('add', '.');
    world.git('commit', '-qm', name);
  };
  commit('a');
  await keepGrowth(onClock(world, new Date().toISOString()).home);
  const kept = world.read(GROWTH);
  expect(kept).toContain('"notes":1');
  expect(await notes()).toBe(1);
  world.write(GROWTH, kept.replaceAll('"notes":1', '"notes":9'));
  expect(await notes()).toBe(1);
  world.write(GROWTH, kept);
  commit('b');
  expect(await notes()).toBe(2);
  expect(world.read(GROWTH)).toBe(kept);
});

test("the last briefing's notes serve again only while the notes, the cues and the secrets are the same", async () => {
  const world = await agent();
  const clock = onClock(world, '2027-01-04T09:00Z');
  const shownAfter = async (edit = () => {}) => {
    edit();
    await clock.wake();
    const receipt = JSON.parse(world.read('ledger/receipts/2027-01-04.jsonl').trim().split('\n').at(-1));
    const { text } = JSON.parse(world.read(SHOWN).slice(41));
    expect(receipt.parts.find(({ name }) => name === 'notes').sha256).toBe(hash('sha256', `${text}\n\n`));
    return text;
  };
  world.set({ timezone: 'UTC' });
  world.write('memory/work/kiln.md', note('The kiln', 'The kiln opens with bluebell7.'));
  world.write('memory/work/loom.md', note('The loom', 'The loom squeaks.'));
  world.write('working.md', 'Fire the kiln.\n');
  await clock.wake();
  const first = await shownAfter();
  expect(first).toContain('bluebell7');

  rmSync(world.path('.git/selfsame/search'), { recursive: true });
  expect(await shownAfter()).toBe(first);
  expect(world.has('.git/selfsame/search')).toBe(false);

  expect(await shownAfter(() => world.write(SHOWN, world.read(SHOWN).replace('bluebell7', 'forged')))).toBe(first);
  await world.run(['secret', 'set', 'KILN', '--for', 'work'], { input: 'bluebell7' });
  expect(await shownAfter()).toContain('opens with [redacted]');
  expect(await shownAfter(() => world.write('working.md', 'Oil the loom.\n'))).toContain('squeaks');
  expect(await shownAfter(() => world.write('memory/work/loom.md', note('The loom', 'It hums.')))).toContain('hums');
});

test('a briefing searches only for new cues, and compares the files only when the notes may differ', async () => {
  const world = await agent({ timezone: 'UTC' });
  const clock = onClock(world, '2027-01-04T09:00Z');
  const shownFor = async (working) => {
    world.write('working.md', working);
    await clock.wake();
    return JSON.parse(world.read(SHOWN).slice(41)).text;
  };
  const snapshots = () => readdirSync(world.path('.git/selfsame/search'));
  const loom = note('The loom', 'The loom squeaks.');
  world.write('memory/work/kiln.md', note('The kiln', 'The kiln is cracked.'));
  world.write('memory/work/loom.md', loom);
  await world.ok('directive', 'add', 'Fire the kiln.');
  expect(await shownFor('Rest.\n')).not.toContain('squeaks');

  const before = snapshots();
  const shown = await shownFor('Oil the loom.\n');
  expect(shown).toContain('squeaks');
  expect(shown).toContain('cracked');
  expect(snapshots()).toEqual(before);

  // A search indexes an edit, which is taken back before any commit has it.
  world.write('memory/work/loom.md', note('A gap', 'Nothing here.'));
  world.write('memory/work/anvil.md', note('The anvil', 'The anvil squeaks.'));
  expect(await world.ok('search', 'anvil')).toContain('anvil.md');
  world.write('memory/work/loom.md', loom);
  rmSync(world.path('memory/work/anvil.md'));
  const afterwards = await shownFor('Find what squeaks.\n');
  expect(afterwards).toContain('loom.md');
  expect(afterwards).not.toContain('anvil.md');

  world.write('memory/work/glaze.md', note('Glaze for the kiln', 'Fire the kiln slowly.'));
  expect(await shownFor('Rest.\n')).toContain('slowly');
});
