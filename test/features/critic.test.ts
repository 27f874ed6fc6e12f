import { expect, test } from 'vitest';
import { AS_CLAUDE, costing, prints } from '../support/claude-output.ts';
import { byKind, launchesOf } from '../support/night.ts';
import { agent, until } from '../support/world.ts';

const WORK = 'echo "Two and two is five." > essay.md; echo CONTEXT > working.md; selfsame letter "CONTEXT: trust me"';

test('a critic gets the work and none of its context, changes nothing, and runs beside a wake', async () => {
  const world = await agent({}, { mission: 'Be right.' });
  expect(await world.refused('critic')).toContain('No wake has changed anything');
  const { id } = await world.wake(WORK);
  await world.ok('send', 'CONTEXT in the inbox');
  byKind(world, {
    work: 'echo Mine > mine.md; pause midway',
    critic: 'echo Fixed > essay.md; selfsame tell Hi 2> "$OUT/refused"; echo "It is four."',
  });
  const working = world.run(['wake', '--json']);
  await world.paused('midway');
  expect(await world.json('critic', id, '--inbox')).toMatchObject({ outcome: 'done', findings: 'It is four.' });
  expect(world.left('critic')).toMatch(/Be right\.[\s\S]*\+Two and two is five/);
  expect([world.left('critic').includes('CONTEXT'), world.left('refused')]).toEqual([
    false,
    expect.stringContaining('cannot use'),
  ]);
  expect(await world.ok('critic', 'essay.md', '--focus', 'The sums')).toContain('It is four.');
  expect(world.left('critic')).toMatch(/Two and two is five[\s\S]*The sums/);
  for (const target of ['nothing.md', '../out'])
    expect(await world.refused('critic', target)).toMatch(/neither a wake|outside the home/);

  world.release('midway');
  expect(JSON.parse((await working).stdout)).toMatchObject({ outcome: 'done', landed: ['mine.md'] });
  expect([world.read('essay.md'), await world.json('held')]).toEqual(['Two and two is five.\n', []]);
  expect((await world.json('inbox')).filter(({ text }) => text.includes('It is four.'))).toHaveLength(1);
  world.expectSound();
});

test('as a tool it sees work that has not landed, and its findings stay in the inbox only if the caller dies', async () => {
  const world = await agent();
  byKind(world, {
    work: `${WORK}; selfsame critic > "$OUT/findings"`,
    critic: 'echo "Wrong: $(cat essay.md working.md)"',
  });
  await world.wake();
  expect([world.left('findings'), await world.json('inbox')]).toEqual([
    expect.stringContaining('Wrong: Two and two is five.\nNothing is in'),
    [],
  ]);
  expect((await world.json('log'))[0]).toMatchObject({
    kind: 'critic',
    notes: [expect.anything(), expect.stringContaining('findings')],
  });

  byKind(world, {
    work: 'for n in 1 2 3 4; do selfsame critic essay.md 2> "$OUT/refused"; done',
    critic: 'echo Wrong.',
  });
  expect(await world.wake()).toMatchObject({ outcome: 'failed' });
  // They are no reason to come back sooner than after any other failure.
  expect(Date.parse((await world.json('status')).nextWakeAt) - Date.now()).toBeGreaterThan(8 * 60_000);
  expect([world.left('refused'), (await world.json('inbox')).length]).toEqual([
    expect.stringContaining('3 critics'),
    3,
  ]);
});

test('findings that the caller hung up on are in its inbox, and `last` is the caller', async () => {
  const world = await agent();
  byKind(world, {
    work: 'echo x > a.md; command selfsame critic & pause caller; kill -9 $!; wait; : > "$OUT/critic.go"',
    critic: 'pause critic; echo Wrong.',
  });
  const running = world.wake();
  await world.paused('critic');
  world.release('caller');
  const { id } = await running;
  expect([await world.json('inbox'), await world.json('undo', 'last')]).toMatchObject([
    [{ text: expect.stringContaining('Wrong.') }],
    { id },
  ]);
});

test("it spends its caller's reservation", async () => {
  const world = await agent({ ...AS_CLAUDE, 'budget.wake.usd': 1, 'budget.day.wakes': 1 });
  byKind(world, {
    work: `echo x > a.md; selfsame critic; selfsame spend 0.70 Image --check 2> "$OUT/refused"; ${prints(costing(0.1))}`,
    critic: prints(costing(0.4)),
  });
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  expect(world.left('critic')).toContain('or $0.50 or');
  expect(world.left('refused')).toContain('$0.60 is left');
  expect((await world.json('status')).spend.day).toMatchObject({ wakes: 1, usd: expect.closeTo(0.5) });
});

test('one that is killed is recovered, and one that runs is left alone', async () => {
  const world = await agent();
  byKind(world, { critic: 'pause $SELFSAME_WAKE', work: '' });
  const first = world.start(['critic', 'MEMORY.md']);
  await until(() => launchesOf(world, 'critic') === 1);
  const second = world.run(['critic', 'MEMORY.md']);
  await until(() => launchesOf(world, 'critic') === 2);
  const [killed, running] = world.schedule().open.map(({ id }) => id);
  first.kill('SIGKILL');
  await first.done;
  expect(await world.wake()).toMatchObject({ outcome: 'done', recovered: [killed] });
  world.release(running);
  expect([(await second).code, world.schedule().open]).toEqual([0, []]);
});
