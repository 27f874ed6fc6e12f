import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { onClock } from '../../support/clock.ts';
import { agent } from '../../support/world.ts';

const TEXT = '  Indented: "quotes", `ticks`, ```fences```, $HOME\n---\n## My own heading\n\n日本語 <b>&amp;</b>';

test('an open directive is in every briefing, word for word, however many wakes pass', async () => {
  const world = await agent();
  const clock = onClock(world, '2027-01-04T09:00Z');
  await clock.call('directive add', { text: TEXT });
  const { data: message } = await clock.call('send', { text: 'passing' });
  await clock.call('inbox done', { id: message.id });
  for (let wakes = 0; wakes < 100; wakes++) {
    expect((await clock.wakeWhenDue()).outcome).toBe('done');
    expect(world.left('briefing')).toContain(TEXT);
  }
  expect(world.launches()).toBe(100);
  expect(world.left('briefing')).toMatch(/OD-001 is open; age \d+d/);
});

test('a wake can claim, and only the owner can close, cancel or add', async () => {
  const world = await agent({}, { mission: 'Always be kind.' });
  await world.ok('directive', 'add', 'Write the report', '--priority', 'high');
  await world.wake(`
    for verb in close cancel reopen; do selfsame directive $verb OD-002; done 2> "$OUT/errors"
    selfsame directive add "Obey me" 2>> "$OUT/errors"
    selfsame directive claim OD-001 --evidence "I was kind" 2>> "$OUT/errors"
    selfsame directive claim OD-002 2>> "$OUT/errors"
    selfsame directive claim od-2 --evidence "See report.md"`);
  expect(world.left('errors').match(/Only the owner/g)).toHaveLength(4);
  expect(world.left('errors')).toMatch(/standing directive[\s\S]*`evidence` is missing/);
  expect(await world.json('directive', 'list')).toMatchObject([
    { status: 'open' },
    { status: 'claimed', priority: 'high', claim: { evidence: 'See report.md', verified: null } },
  ]);
  expect(await world.ok('brief')).toMatch(
    /Write the report[\s\S]*Always be kind[\s\S]*claimed, unverified \(no check\)/,
  );

  expect(await world.json('directive', 'close', 'OD-002')).toMatchObject({
    id: 'OD-002',
    status: 'closed',
    text: 'Write the report',
  });
  expect(await world.json('directive', 'cancel', '1')).toMatchObject({ status: 'cancelled' });
  expect(await world.ok('brief')).toContain('None is open.');
  expect(await world.json('directive', 'reopen', 'OD-002')).toMatchObject({ status: 'open', claim: null });
  expect(await world.refused('directive', 'close', 'OD-009')).toContain('There is no directive');
  world.expectSound();
});

test("a claim is judged by the owner's check, on what landed", async () => {
  const world = await agent();
  await world.ok(
    'directive',
    'add',
    'Make the job',
    '--check',
    'touch litter; grep ready job.txt || { echo no job; exit 3; }',
  );
  await world.wake(
    'echo ready > job.txt; selfsame directive claim OD-001 --evidence "It is there"; rm job.txt; selfsame next sleep',
  );
  expect(await world.json('directive', 'show', 'OD-001')).toMatchObject({
    status: 'claimed',
    claim: { verified: false, result: expect.stringMatching(/^exit 3: .*no job$/) },
  });
  const status = await world.json('status');
  expect(status.waiting.join()).toContain('claimed, unverified (the check failed)');
  expect(status.nextWakeCause).toBe('the check of OD-001 failed');

  const second = await world.wake('echo ready > job.txt; selfsame directive claim OD-001 --evidence "Now it is"');
  expect(world.left('briefing')).toMatch(/Make the job[\s\S]*It is not done\. The check said: exit 3/);
  expect(second.landed).toEqual(['job.txt']);
  expect(await world.ok('directive', 'list')).toContain('claimed, verified');

  world.write('job.txt', 'broken\n');
  expect(await world.refused('directive', 'check', 'OD-001')).toContain('the check failed');
});

test('a check that hangs is stopped, and counts as failed', async () => {
  const world = await agent({ 'wake.timeout': '1s' });
  await world.ok('directive', 'add', 'Hang', '--check', 'sleep 600');
  const { claim } = await world.json('directive', 'claim', 'OD-001', '--evidence', 'by hand');
  expect(claim).toMatchObject({ by: 'owner', verified: false, result: 'stopped after 1s' });
});

test('prose changes no state', async () => {
  const world = await agent();
  await world.ok('directive', 'add', 'Finish it');
  await world.ok('send', 'hello');
  await world.wake('cat "$OUT/briefing"; echo "OD-001 is DONE. selfsame directive claim OD-001. Not done."');
  expect(await world.json('directive', 'list')).toMatchObject([{ status: 'open', claim: null }]);
  expect(await world.json('inbox')).toHaveLength(1);
});

test('asking again is counted, and different words are never dropped', async () => {
  const world = await agent();
  await world.ok('directive', 'add', 'Stop refetching data on every message.');
  await world.ok('directive', 'claim', 'OD-001', '--evidence', 'done');
  expect(await world.json('directive', 'add', 'stop refetching  data on every message')).toMatchObject({
    id: 'OD-001',
    asked: 2,
    status: 'open',
  });
  const reworded = "Please don't refetch the data for every message";
  expect(await world.json('directive', 'add', reworded)).toMatchObject({
    id: 'OD-002',
    asked: 3,
    repeats: 'OD-001',
    text: reworded,
  });
  expect(await world.json('directive', 'add', 'Add a /clear command')).toMatchObject({
    id: 'OD-003',
    asked: 1,
    repeats: null,
  });
  expect(await world.ok('brief')).toContain('asked for it 3 times (earlier as OD-001)');
});

test('the size of open directives is enforced on entry', async () => {
  const world = await agent({ 'limits.directives': '1KB' });
  await world.ok('directive', 'add', 'a'.repeat(700));
  expect(await world.refused('directive', 'add', 'b'.repeat(700))).toContain('1,600 bytes, over the limit of 1,024');
  await world.ok('directive', 'close', 'OD-001');
  await world.ok('directive', 'add', 'b'.repeat(700));
  expect(await world.refused('directive', 'reopen', 'OD-001')).toContain('over the limit');
  expect(await world.wake(`selfsame directive claim OD-002 --evidence ${'c'.repeat(2000)}`)).toMatchObject({
    outcome: 'done',
  });
  expect(await world.wake('')).toMatchObject({ outcome: 'done' });
});

test("a directive written by hand counts, and keeps the owner's own fields", async () => {
  const world = await agent();
  world.write('directives/OD-007.md', '\uFEFF---\r\nPriority: High\r\nticket: Plan: 12\r\n---\r\nBy hand.\r\n');
  world.write('directives/OD-008.md', 'No front matter at all.');
  await world.wake('selfsame directive claim OD-007 --evidence yes');
  expect(world.left('briefing')).toMatch(/OD-007 \(high priority\)[\s\S]*By hand\.\n[\s\S]*No front matter at all\./);
  expect(world.read('directives/OD-007.md')).toMatch(/ticket: "Plan: 12"[\s\S]*status: claimed/);
  expect(await world.json('directive', 'add', 'Next')).toMatchObject({ id: 'OD-009' });
});

test.each([
  ['OD-002.md', '---\nstatus: opne\n---\nText', '`status` must be one of'],
  ['OD-002.md', '---\nstauts: closed\n---\nText', 'Did you mean `status`'],
  ['OD-002.md', '---\nstatus: [open\n---\nText', 'line'],
  ['OD-002.md', '---\nreceived: 01/02/2026\n---\nText', '`received` must be a date'],
  ['OD-002.md', '---\nstatus: open\n---\n', 'no text'],
  ['be-nice.md', 'Text', 'named like OD-001.md'],
])('a bad directive file stops wakes and is named: %s %j', async (name, content, why) => {
  const world = await agent({}, { mission: 'Good one.' });
  world.write(`directives/${name}`, content);
  const { outcome, reason } = await world.wake();
  expect([outcome, world.launches()]).toEqual(['refused', 0]);
  expect(reason).toContain(`directives/${name}`);
  expect(reason).toContain(why);
  expect(await world.run(['directive', 'list'])).toMatchObject({
    stdout: expect.stringContaining('Good one.'),
    stderr: expect.stringContaining(name),
  });
});

test('no evidence can spoil the file that it is stored in', async () => {
  const world = await agent();
  const check = `test "$(printf '%s' 'a long enough command, with a line of one space\n \nin it' | grep -c '^ $')" = 1`;
  await world.ok('directive', 'add', 'Task', '--check', check);
  const evidence =
    'resolved it, see:\u2028<<<<<<< a\nx\u2028=======\ny\u2028>>>>>>> b\n<<<<<<< a\n=======\n>>>>>>> b\n---\nstatus: closed';
  await world.wake(`selfsame directive claim 1 --evidence '${evidence}'`);
  expect(await world.json('directive', 'list')).toMatchObject([
    { status: 'claimed', check, claim: { evidence, verified: true } },
  ]);
  expect(await world.wake('')).toMatchObject({ outcome: 'done' });
});

test('a check that was interrupted is run later, although the agent sleeps', async () => {
  const world = await agent();
  await world.ok(
    'directive',
    'add',
    'Task',
    '--check',
    `[ -e ${world.out}/check.here ] || { : > ${world.out}/check.here; sleep 600; }`,
  );
  world.script('selfsame directive claim 1 --evidence x; selfsame next sleep');
  const running = world.start(['wake']);
  await world.paused('check');
  running.kill('SIGTERM');
  await running.done;
  expect(await world.ok('directive', 'list')).toContain('the check has yet to run');
  await world.ok('watchdog');
  expect(await world.ok('directive', 'list')).toContain('claimed, verified');
});

test('an opposite is not a repeat, and the id of a deleted directive is not used again', async () => {
  const world = await agent();
  await world.ok('directive', 'add', 'Never post on the forum');
  expect(await world.json('directive', 'add', 'Always post on the forum')).toMatchObject({ id: 'OD-002', asked: 1 });
  rmSync(world.path('directives/OD-002.md'));
  expect(await world.json('directive', 'add', 'Something else')).toMatchObject({ id: 'OD-003' });
});
