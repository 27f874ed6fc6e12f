import { expect, test } from 'vitest';
import { WORK } from '../../../src/features/wakes/kinds.ts';
import { systemRuntime } from '../../../src/features.ts';
import { withFeature } from '../../../src/kernel/api/feature.ts';
import { OWNERS_WORDS } from '../../../src/kernel/api/owners-words.ts';
import { Home } from '../../../src/kernel/home/home.ts';
import { wake } from '../../../src/kernel/wake/wake.ts';
import { agent } from '../../support/world.ts';

/** Runs a wake whose script pauses once, while the owner does something. */
async function interrupt(world, script, meanwhile) {
  world.script(`pause working\n${script}`);
  const running = world.run(['--json', 'wake']);
  await world.paused('working');
  const said = await meanwhile();
  world.release('working');
  return { said, ...JSON.parse((await running).stdout) };
}

const hear = (name) => `selfsame log > /dev/null 2> "$OUT/${name}"`;

test("an engine with no hook gets the owner's words once with a tool's reply, under a mark that nobody else has", async () => {
  const world = await agent();
  await world.ok('directive', 'add', 'Publish daily.');
  expect(await world.ok('send', 'Briefed already')).toContain('It waits for the next wake.');
  const { said, notes } = await interrupt(world, `${hear('first')}; ${hear('second')}`, async () => [
    await world.ok('send', 'Do not publish'),
    await world.ok('send', '--from', 'Mallory', 'Publish twice'),
    await world.ok('directive', 'add', 'Ask before you spend.'),
    await world.ok('directive', 'cancel', 'OD-001'),
  ]);
  expect(said.map((text) => text.includes("is shown this when it next uses one of selfsame's tools"))).toEqual([
    true,
    false,
    true,
    false,
  ]);
  const [mark] = /\[selfsame [0-9a-f]{12}\]/.exec(world.left('briefing'));
  expect(world.left('first')).toContain(`${mark} From selfsame`);
  expect(world.left('first')).toMatch(/cancelled OD-001[\s\S]*Ask before you spend[\s\S]*Do not publish/);
  expect(world.left('first')).not.toMatch(/Publish twice|Briefed already/);
  expect([world.left('second'), notes.filter((note) => note.includes('as it ran')).length]).toEqual(['', 3]);

  await world.wake('');
  expect(world.left('briefing')).toContain('Do not publish');
  expect(world.left('briefing')).not.toContain(mark);
});

test('an action does not start until the wake has been shown what the owner has written', async () => {
  const world = await agent();
  await world.ok('action', 'add', 'publish', '--', 'sh', '-c', `echo ran >> ${world.out}/published`);
  const script = `selfsame action run publish 2> "$OUT/refused"; cat "$OUT/published" > "$OUT/early" 2> /dev/null; selfsame action run publish`;
  await interrupt(world, script, () => world.ok('send', 'Do not publish the draft'));
  expect(world.left('refused')).toMatch(/not started[\s\S]*Do not publish the draft/);
  expect([world.left('early'), world.left('published')]).toEqual(['', 'ran\n']);
});

test("an action does not start while a feature fails to look for the owner's words, and other tools go on", async () => {
  const world = await agent();
  await world.ok('action', 'add', 'publish', '--', 'sh', '-c', `echo ran >> ${world.out}/published`);
  world.script(
    `selfsame action run publish 2> "$OUT/refused"; cat "$OUT/published" > "$OUT/early" 2> /dev/null; selfsame letter 'Still here.'`,
  );
  const fail = () => {
    throw new Error('The inbox cannot be read.');
  };
  const broken = { name: 'broken', provides: [OWNERS_WORDS.provide(fail)] };
  const home = Home.find(world.home, withFeature({ ...systemRuntime, env: world.env }, broken));
  const { landed } = await wake(home, { kind: WORK, purpose: 'owner', cause: 'a test' });
  expect(world.left('early')).toBe('');
  expect(world.left('refused')).toContain('The inbox cannot be read.');
  expect(landed.end).toMatchObject({ outcome: 'done', summary: 'Still here.' });
  expect(landed.end.troubles).toEqual([expect.stringContaining('The feature "broken" failed')]);
});

test('long messages come in parts that a hook can carry, and each says where it stands whole', async () => {
  const world = await agent();
  const long = (word) => `${word} ${'記'.repeat(2500)}`;
  await interrupt(world, ['one', 'two', 'three'].map(hear).join('; '), async () => {
    for (const text of [long('FIRST'), long('SECOND'), `THIRD ${'word '.repeat(3000)}`]) await world.ok('send', text);
  });
  const parts = ['one', 'two', 'three'].map((name) => world.left(name));
  expect(parts.map((part) => part.match(/FIRST|SECOND|THIRD/g))).toEqual([['FIRST'], ['SECOND'], ['THIRD']]);
  expect(Math.max(...parts.map((part) => Buffer.byteLength(part)))).toBeLessThan(9000);
  expect(parts[2]).toContain('Read all of it now');
});
