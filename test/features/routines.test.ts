import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runDaemon } from '../../src/app/daemon/daemon.ts';
import { cronFault, occurrences } from '../../src/features/routines/cron.ts';
import { findRoutine } from '../../src/features/routines/routine.ts';
import { runRoutine } from '../../src/features/routines/running.ts';
import { AS_CLAUDE, apiError, costing, prints } from '../support/claude-output.ts';
import { onClock } from '../support/clock.ts';
import { byKind, launchesOf, morningNotes, night } from '../support/night.ts';
import { agent, note, until } from '../support/world.ts';

const routine = (fields, prompt = 'Do the job.') => `---\n${fields}\n---\n\n${prompt}\n`;

/** The daemon, in this process, on the test's clock. `said` is its log. */
function daemonOn(clock) {
  const [stop, said] = [new AbortController(), []];
  const options = { signal: stop.signal, greeting: '', say: (line) => said.push(line), watch() {} };
  const running = runDaemon(clock.home, options);
  const end = () => stop.abort() ?? running;
  onTestFinished(end);
  return { said, end };
}

test('a schedule follows its zone, once through a repeated hour and once past a skipped one', () => {
  const times = (cron, zone, after, count) =>
    [...occurrences({ cron, zone }, Date.parse(after)).take(count)].map((at) =>
      new Date(at).toISOString().slice(5, 16),
    );
  expect(times('0 9 * * 1-5', 'Europe/Berlin', '2026-10-23T07:00Z', 1)).toEqual(['10-26T08:00']);
  expect(times('30 1 * * *', 'America/New_York', '2026-11-01T00:00Z', 2)).toEqual(['11-01T05:30', '11-02T06:30']);
  expect(times('30 1 * * *', 'America/New_York', '2026-11-01T06:10Z', 1)).toEqual(['11-02T06:30']);
  expect(times('30 2 * * *', 'America/New_York', '2027-03-14T07:10Z', 2)).toEqual(['03-14T07:30', '03-15T06:30']);
  expect(
    ['@daily', '*/5 * * * *', '61 * * * *', '0 0 30 2 *', 'daily', '09:30'].map((cron) => Boolean(cronFault(cron))),
  ).toEqual([...[false, false], ...[true, true, true, true]]);
});

test('a run that met a usage limit is made up, a frequent one is paced, and a nudge waits its turn', async () => {
  const world = await agent(AS_CLAUDE);
  const clock = onClock(world, '2031-01-06T00:00:00Z');
  const next = async (name) => (await clock.call('routine list')).data.find((each) => each.name === name).nextAt;
  const run = (name) => {
    const context = { home: clock.home, signal: new AbortController().signal, say() {}, watch() {} };
    return runRoutine(context, findRoutine(clock.home, name), { cause: 'a test', purpose: 'self', isTimed: true });
  };
  await clock.call('routine add', { name: 'weekly', schedule: '@weekly', prompt: 'Go.' });
  const { warnings } = await clock.call('routine add', {
    name: 'often',
    schedule: '* * * * *',
    prompt: 'Go.',
    memory: ['nil'],
  });
  expect(warnings).toEqual([expect.stringContaining('share 20'), expect.stringContaining('no area or note')]);

  world.script(`selfsame nudge main Look; ${prints(costing(0.01))}`);
  while ((await run('often')).outcome === 'done');
  expect([world.launches(), await next('often')]).toEqual([6, expect.stringContaining('T01:36')]);
  expect(clock.plan()).toMatchObject({ purpose: 'self', cause: expect.stringContaining('arrived') });

  world.script(prints(...apiError('rate_limit', "You've hit your limit · resets 5am (UTC)", 429)));
  expect([(await run('weekly')).outcome, await next('weekly')]).toEqual([
    'limited',
    expect.stringContaining('01-06T05:0'),
  ]);
});

describe('on the daemon', () => {
  test('after days asleep each runs once, in turn, and the skips are on record', async () => {
    const world = await agent();
    const clock = onClock(world, '2031-01-06T08:00:00Z');
    for (const name of ['a', 'b', 'c']) await clock.call('routine add', { name, schedule: '0 9 * * *', prompt: 'Go.' });
    world.write('routines/off.md', routine('schedule: "* * * * *"\nenabled: false'));
    byKind(world, { routine: 'mkdir "$OUT/busy" && sleep 0.1 && rm -r "$OUT/busy"' });
    const { said } = daemonOn(clock);
    await until(() => said.some((line) => line.startsWith('Next wake')));
    expect(world.launches()).toBe(0);
    clock.advance('3d');
    await until(() => said.filter((line) => / done \(/.test(line)).length === 3);
    await sleep(700);
    expect(world.launches()).toBe(3);
    expect((await clock.call('routine list')).data[0]).toMatchObject({
      nextAt: '2031-01-09T09:00:00.000Z',
      last: expect.stringContaining('2 earlier times were skipped'),
    });
  });

  test('a time is claimed before the launch, so a restart midway does not run it again', async () => {
    const world = await agent();
    await onClock(world, '2020-06-01T00:00:00Z').call('routine add', {
      name: 'long',
      schedule: '0 0 1 1 *',
      prompt: 'Go.',
    });
    byKind(world, { routine: 'pause midway' });
    const first = world.start(['run']);
    await world.paused('midway');
    first.kill('SIGKILL');
    await first.done;
    const second = world.start(['run']);
    await until(() => second.output().includes('Next wake'));
    expect([second.output(), world.launches()]).toEqual([expect.stringContaining('Recovered'), 1]);
    const ran = await night(world, {});
    expect([ran['fleet-check'].faults[0], ran.waking.evidence[0]]).toEqual([
      expect.stringContaining('ended as interrupted'),
      expect.stringContaining('The daemon is running, with 1 routine'),
    ]);
  });

  test('a condition calls it off for free, and a message wakes it all the same', async () => {
    const world = await agent();
    const clock = onClock(world, '2031-01-06T08:00:30Z');
    const condition = `echo >> ${world.out}/asked; test -e ${world.out}/go`;
    await clock.call('routine add', { name: 'watch', schedule: '* * * * *', prompt: 'Look.', condition });
    byKind(world, {});
    const head = world.git('rev-parse', 'HEAD');
    daemonOn(clock);
    for (const count of [1, 2]) {
      clock.advance('1m');
      await until(async () =>
        (await clock.call('routine list')).data[0].last.includes(`08:0${count} its condition called it off`),
      );
    }
    expect([world.launches(), world.git('rev-parse', 'HEAD'), world.left('asked')]).toEqual([0, head, '\n\n']);
    await clock.call('send', { to: 'watch', text: 'Look now.' });
    await until(() => launchesOf(world, 'routine') === 1);
    world.place('out/go', '');
    clock.advance('1m');
    await until(() => launchesOf(world, 'routine') === 2);
    expect(launchesOf(world, 'work')).toBe(0);
  });
});

test('a routine is a sub-agent, with its own job, slice, budget, inbox and letters', async () => {
  const world = await agent({}, { mission: 'Never spam.' });
  world.write(
    'routines/seo.md',
    routine('Schedule: none\nmemory: [search, tea]\nbudget: {timeout: 3m}', 'Check the rankings.'),
  );
  world.write('memory/search/rankings.md', note('How rankings are checked', 'By hand, weekly.'));
  world.write('memory/people/tea.md', note('What the owner drinks', 'Oolong.'));
  world.write('memory/work/other.md', note('Other rankings', 'NOT-IN-SLICE'));
  await world.ok('send', 'FOR-MAIN');
  await world.wake('selfsame nudge seo "Try the new page."; selfsame letter MAIN-LETTER; selfsame next 3h');
  expect(world.left('briefing')).toContain('- seo, when it is written to: Check the rankings.');
  const { next } = world.schedule();
  const [{ id }] = await world.json('inbox', 'list', '--routine', 'seo');

  world.script(`selfsame inbox done ${id}; selfsame nudge main "We rank third."; selfsame ask "Buy links?"
    echo x > working.md; echo 3 > rank.txt; selfsame letter SEO-LETTER`);
  expect(await world.json('routine', 'run', 'seo')).toMatchObject({
    outcome: 'done',
    landed: ['rank.txt'],
    held: [{ path: 'working.md' }],
  });
  for (const text of [
    'Check the rankings.',
    'Never spam.',
    'By hand, weekly.',
    'Oolong.',
    'Try the new page.',
    'stopped at 3m',
  ])
    expect(world.left('briefing')).toContain(text);
  expect(world.left('briefing')).not.toMatch(/FOR-MAIN|MAIN-LETTER|NOT-IN-SLICE/);
  expect([world.schedule().next, (await world.json('inbox')).map(({ from }) => from)]).toEqual([
    next,
    ['owner', 'routine seo'],
  ]);
  expect(await world.ok('brief')).not.toMatch(/```\nSEO-LETTER/);

  await world.ok('answer', (await world.json('outbox')).find(({ kind }) => kind === 'question').id, 'No links.');
  world.script('');
  await world.ok('routine', 'run', 'seo');
  expect(world.left('briefing')).toMatch(/1 message[\s\S]*No links\.[\s\S]*SEO-LETTER/);
  expect(await world.refused('send', '--to', 'nobody', 'Hi')).toContain('There are: seo');
});

test("a plain command lands its files through the gate, without a model, its key or one of the day's wakes", async () => {
  const world = await agent({ 'budget.day.wakes': 1 });
  await world.storeSecret('ANTHROPIC_API_KEY', 'sk-dummy-0123456789', '--for', 'work');
  await world.wake();
  const command = 'echo "key=$ANTHROPIC_API_KEY" > stats.txt; echo x >> MEMORY.md';
  await world.ok('routine', 'add', 'stats', '--schedule', '@hourly', '--command', command);
  expect(await world.json('routine', 'run', 'stats')).toMatchObject({ outcome: 'done', held: [{ path: 'MEMORY.md' }] });
  expect([world.read('stats.txt'), world.launches(), (await world.json('status')).spend.day.wakes]).toEqual([
    'key=\n',
    1,
    1,
  ]);
});

test('a bad file stops only its own routine, a wake may only propose one, and the night names the silent', async () => {
  const world = await agent({ 'night.dream': false });
  await onClock(world, '2020-06-01T00:00:00Z').call('routine add', {
    name: 'silent',
    schedule: '@daily',
    prompt: 'Go.',
  });
  world.write('routines/typo.md', routine('schedule: "@daily"\nconditon: "false"'));
  world.write('routines/zone.md', routine('cron: */5 * * * *\nzone: Mars/Base'));
  const { stdout, stderr } = await world.run(['routine']);
  expect([stdout, stderr]).toEqual([
    expect.stringContaining('silent'),
    expect.stringMatching(/did you mean `condition`[\s\S]*IANA time zone/),
  ]);
  expect((await world.run(['routine', 'add', 'x', '--schedule', 'often', 'Go.'])).code).toBe(2);

  const { held } = await world.wake(`printf -- '${routine('schedule: "@daily"')}' > routines/mine.md`);
  expect([held[0].id, world.has('routines/mine.md')]).toEqual([expect.stringMatching(/^P-/), false]);
  await night(world, {});
  expect((await morningNotes(world))[0].text).toMatch(
    /typo.md does not run[\s\S]*silent has not been heard from[\s\S]*daemon is not running/,
  );
  await world.ok('proposals', 'accept', held[0].id);
  await world.ok('routine', 'remove', 'silent');
  expect((await world.json('routine')).map(({ name }) => name)).toEqual(['mine']);
});
