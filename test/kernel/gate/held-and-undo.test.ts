import { describe, expect, test } from 'vitest';
import { agent } from '../../support/world.ts';

describe('held', () => {
  test('a change can be listed, shown, applied and dropped', async () => {
    const world = await agent();
    const script = 'echo "- A new fact" >> MEMORY.md; echo x > floors.yaml';
    await world.wake(script);
    await world.wake(script);
    expect((await world.json('held')).map(({ path }) => path).sort()).toEqual(['MEMORY.md', 'floors.yaml']);
    expect(await world.ok('held', 'show', 'MEMORY.md')).toMatch(/part of the self[\s\S]*\n\+- A new fact/);

    world.write('MEMORY.md', world.read('MEMORY.md').replace('## Pins', '## Pins\n\n0. Mine.'));
    await world.ok('held', 'apply', 'MEMORY.md');
    await world.ok('held', 'drop', 'floors.yaml');
    expect(world.read('MEMORY.md')).toMatch(/0\. Mine\.[\s\S]*- A new fact\n$/);
    expect([await world.json('held'), world.has('floors.yaml'), world.has('held')]).toEqual([[], false, false]);
    expect(await world.refused('held', 'apply', 'H-000000')).toContain('no held change');
    world.expectSound();
  });

  test('a wake cannot apply its own', async () => {
    const world = await agent();
    await world.wake('echo x >> MEMORY.md');
    await world.wake(`selfsame -C '${world.home}' held apply MEMORY.md 2> "$OUT/error"`);
    expect(world.left('error')).toContain('Only the owner');
    expect(await world.json('held')).toHaveLength(1);
  });

  test('not even the owner applies one that would stop every wake or shorten the covenant', async () => {
    const world = await agent();
    world.write('covenant.md', 'We promise.\n');
    await world.wake(
      'echo "nonsense: 1" >> selfsame.yaml; mkdir directives; echo x > directives/x.md; echo less > covenant.md; rm MEMORY.md',
    );
    expect(await world.refused('held', 'apply', 'selfsame.yaml')).toContain('no setting `nonsense`');
    expect(await world.refused('held', 'apply', 'directives/x.md')).toContain('would stop every wake');
    expect(await world.refused('held', 'apply', 'covenant.md')).toContain('append-only');
    expect(await world.refused('held', 'apply', 'MEMORY.md')).toContain('without the kernel');
  });
});

describe('undo', () => {
  test("reverts a wake's work, and keeps its record, its journal and later work", async () => {
    const world = await agent();
    await world.wake("printf '1\\n2\\n3\\n4\\n5\\n6\\n' > list.md; echo old > gone.md");
    const { id } = await world.wake(`
      sed s/1/one/ list.md > t; mv t list.md; rm gone.md; echo x > new.md; echo mid > working.md
      mkdir journal; echo happened > journal/j.md; selfsame letter "The letter"`);
    await world.wake('sed s/6/six/ list.md > t; mv t list.md; echo later > working.md');
    const { spend } = await world.json('status');

    await world.ok('undo', id.slice(-4));
    expect([world.read('list.md'), world.read('gone.md'), world.has('new.md')]).toEqual([
      '1\n2\n3\n4\n5\nsix\n',
      'old\n',
      false,
    ]);
    expect([world.read('journal/j.md'), world.read('working.md')]).toEqual(['happened\n', 'later\n']);
    expect(await world.json('show', id)).toMatchObject({ undone: true, letters: [{ text: 'The letter' }] });
    expect((await world.json('status')).spend).toEqual(spend);
    expect(await world.ok('brief')).toContain(`Undo wake ${id}`);
    expect(await world.refused('undo', id)).toContain('undone already');
    world.expectSound();
  });

  test('reopens what the wake claimed, whatever its files are called', async () => {
    const world = await agent();
    await world.ok('directive', 'add', 'Report', '--check', 'test -s HEAD');
    await world.wake('echo x > HEAD; selfsame directive claim 1 --evidence "See HEAD"');
    expect(await world.ok('undo', 'last')).toContain('OD-001, which it had claimed, is open again');
    expect(await world.json('directive', 'list')).toMatchObject([{ status: 'open', claim: null }]);
  });

  test('changes nothing when later work stands in the way', async () => {
    const world = await agent();
    const { id } = await world.wake('echo 1 > a.md; echo 1 > b.md');
    await world.wake('echo 2 > b.md');
    expect(await world.refused('undo', id)).toContain('b.md cannot be reverted');
    expect([world.read('a.md'), world.read('b.md')]).toEqual(['1\n', '2\n']);
  });
});

test('a transcript has what was said, is short, and can be kept out of the home', async () => {
  const world = await agent();
  const { id } = await world.wake('echo "In the open"; selfsame next 1h > /dev/null; yes chatter | head -n 2000');
  const { transcript } = await world.json('show', id);
  expect(transcript).toMatch(/In the open[\s\S]*selfsame next/);
  expect(transcript.length).toBeLessThan(4000);
  expect(world.git('grep', '-l', 'In the open')).toMatch(/^transcripts\//);

  world.set({ transcripts: 'local' });
  await world.wake('echo "Between us"');
  const typo = `sed 's/transcripts: local/transcripts: locl/' selfsame.yaml > '${world.path('selfsame.yaml')}'`;
  await world.wake(`${typo}; echo "Between us, while the settings are wrong"`);
  expect(world.everyObject()).not.toContain('Between us');
  expect(await world.ok('show', 'last')).toContain('Between us');
});
