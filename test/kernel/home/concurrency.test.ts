import { rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agent } from '../../support/world.ts';

/** Runs `meanwhile` while a wake that has run `script` is waiting, and returns that wake's result. */
async function during(world, script, meanwhile) {
  world.script(`${script}\npause midway`);
  const running = world.run(['wake', '--json']);
  await world.paused('midway');
  await meanwhile();
  world.release('midway');
  return JSON.parse((await running).stdout);
}

test('of several wakes started at once, one runs and the others are busy', async () => {
  const world = await agent();
  world.script('pause midway');
  const wakes = Array.from({ length: 4 }, () => world.start(['wake', '--json']));
  let ended = 0;
  const results = await Promise.all(
    wakes.map(async ({ done }) => {
      const { code, stdout } = await done;
      if (++ended === 3) world.release('midway');
      return `${JSON.parse(stdout).outcome} ${code}`;
    }),
  );
  expect([results.sort(), world.launches()]).toEqual([['busy 1', 'busy 1', 'busy 1', 'done 0'], 1]);
});

test('owner commands that race all land, with ids of their own', async () => {
  const world = await agent();
  const topics = ['apples', 'bricks', 'clouds', 'drums', 'eagles', 'ferns'];
  await Promise.all(topics.flatMap((topic) => [world.ok('directive', 'add', topic), world.ok('send', topic)]));
  expect((await world.json('directive', 'list')).map(({ text }) => text).sort()).toEqual(topics);
  expect(await world.json('inbox')).toHaveLength(6);
  world.expectSound();
});

test("both sides' changes survive a wake, and in a conflict the owner's stands", async () => {
  const world = await agent({}, { mission: 'Go.' });
  await world.ok('directive', 'add', 'Soon cancelled');
  await world.wake(
    "printf '1\\n2\\n3\\n4\\n5\\n6\\n' > apart.md; echo base > same.md; echo x > doomed.md; mkdir journal; echo 1 > journal/j.md",
  );
  const script = `
    sed s/1/agent/ apart.md > t; mv t apart.md; echo agent > same.md; echo agent >> doomed.md; echo agent >> journal/j.md
    selfsame directive claim OD-002 --evidence x; selfsame next 5h`;
  const result = await during(world, script, async () => {
    world.write('apart.md', world.read('apart.md').replace('6', 'owner'));
    world.write('same.md', 'owner\n');
    world.write('journal/j.md', '1\nowner\n');
    rmSync(world.path('doomed.md'));
    await world.ok('directive', 'cancel', 'OD-002');
    await world.ok('send', 'Sent midway');
    expect(await world.json('status')).toMatchObject({ openWake: { state: 'running' } });
  });

  expect(world.read('apart.md')).toBe('agent\n2\n3\n4\n5\nowner\n');
  expect(world.read('journal/j.md')).toBe('1\nowner\nagent\n');
  expect([world.read('same.md'), world.has('doomed.md')]).toEqual(['owner\n', false]);
  expect(result.held.map(({ path }) => path).sort()).toEqual(['doomed.md', 'same.md']);
  expect(result.notes.join()).toContain('OD-002 is cancelled already');
  expect((await world.json('status')).nextWakeCause).toMatch(/^message M-\w+ arrived$/);
  expect(world.everyObject()).not.toContain('<<<<<<<');

  expect(await world.refused('held', 'apply', 'same.md')).toContain('--overwrite');
  await world.ok('held', 'apply', 'same.md', '--overwrite');
  expect(world.read('same.md')).toBe('agent\n');
  world.expectSound();
});

test("the owner's own commits, packing and links are taken in stride", async () => {
  const world = await agent();
  await world.wake('mkdir notes; echo x > notes/a.md');
  const result = await during(world, 'echo x > agent.md; echo x > notes/b.md', () => {
    world.write('owner.md', 'x');
    world.git('add', '-A');
    world.git('commit', '-qm', 'My own commit');
    world.git('gc', '-q');
    rmSync(world.path('notes'), { recursive: true });
    symlinkSync(world.out, world.path('notes'));
  });
  expect([result.landed, result.held[0].reason, world.left('b.md')]).toEqual([
    ['agent.md'],
    'notes is not a folder in the home',
    undefined,
  ]);
  expect(world.git('log', '--format=%s')).toContain('My own commit');
  world.expectSound();
});

test('an unfinished merge puts no marker in a commit or a briefing, and loses no work', async () => {
  const world = await agent();
  const edit = (text) => {
    world.write('working.md', `${text}\n`);
    world.git('commit', '-qam', text);
  };
  world.git('switch', '-qc', 'other');
  edit('theirs');
  world.git('switch', '-q', 'main');
  edit('ours');
  const result = await during(world, 'echo x > work.md', () => expect(() => world.git('merge', 'other')).toThrow());
  expect(result.error).toContain('could not land yet: A git merge or rebase is unfinished');
  expect(await world.wake()).toMatchObject({ outcome: 'refused' });
  expect(await world.ok('brief')).not.toContain('<<<<<<<');

  world.git('merge', '--abort');
  await world.wake('');
  expect((await world.json('log')).map(({ outcome }) => outcome)).toEqual(['done', 'done']);
  expect(world.has('work.md')).toBe(true);
  expect(world.git('log', '-p', '--all')).not.toContain('<<<<<<<');
});

test('pause holds wakes but not messages, and --now stops a running wake', async () => {
  const world = await agent();
  world.script('echo x > partial.md; pause never');
  const running = world.run(['wake', '--json']);
  await world.paused('never');
  await world.ok('pause', '--now');
  expect(JSON.parse((await running).stdout)).toMatchObject({
    outcome: 'interrupted',
    reason: 'The owner stopped it.',
    landed: ['partial.md'],
  });
  await world.ok('send', 'queued');
  expect(await world.wake('')).toMatchObject({ outcome: 'refused', reason: expect.stringContaining('paused') });
  await world.ok('resume');
  expect(await world.wake()).toMatchObject({ outcome: 'done' });
  expect(world.left('briefing')).toContain('queued');
});

test("a wake's file does not land inside a repository of the owner's", async () => {
  const world = await agent();
  world.git('init', '-q', 'project');
  world.write('project/private.txt', 'not for the home');
  const { held } = await world.wake('mkdir project; echo x > project/note.md');
  await world.ok('send', 'Another commit');
  expect(held).toMatchObject([{ path: 'project/note.md' }]);
  expect(world.everyObject()).not.toContain('not for the home');
});
