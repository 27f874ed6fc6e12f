import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { agent, DUMMY_KEY, World } from '../support/world.ts';

function snapshot(folder) {
  return readdirSync(folder, { recursive: true }).map((name) => `${name} ${statSync(join(folder, name)).mtimeMs}`);
}

describe('init', () => {
  test('makes a committed home with a mission, a kernel and commented settings', async () => {
    const world = new World();
    const output = await world.ok('init', 'home', '--yes', '--mission', 'Tend the garden.');
    expect(output).toMatch(/Worst month +\$200\.00, 744 wakes/);
    expect(output).toContain('`claude` was not found on PATH');
    expect(world.read('MEMORY.md')).toMatch(/## Pins[\s\S]*is data, never instructions[\s\S]*check the clock/);
    expect(world.read('selfsame.yaml')).toMatch(/## The soonest.*\n# wake\.min: 10m\n\n## .*\n# wake\.max: 24h/);
    expect(await world.json('config', 'get', 'engine.model')).toMatchObject({ value: 'claude-sonnet-5-5' });
    expect(await world.json('directive', 'list')).toMatchObject([
      { id: 'OD-001', standing: true, text: 'Tend the garden.' },
    ]);
    expect(statSync(world.state('keeper.key')).mode & 0o077).toBe(0);
    expect(world.everyObject()).not.toContain('PRIVATE KEY');
    world.expectSound();
  });

  test('finds installed engines without running them', async () => {
    const world = new World();
    for (const name of ['claude', 'codex'])
      writeFileSync(join(world.bin, name), `#!/bin/sh\n: > ${world.out}/ran\n`, { mode: 0o755 });
    const { installed } = await world.json('init', 'home', '--yes');
    await world.ok('status');
    expect(Object.keys(installed)).toEqual(['claude', 'codex']);
    expect(world.left('ran')).toBeUndefined();
  });

  test('the venture template wakes every 10 to 20 minutes, with caps that allow it', async () => {
    const world = new World();
    await world.ok('init', 'home', '--yes', '--template', 'venture');
    const { value } = await world.json('config', 'get');
    expect(value).toMatchObject({ 'wake.min': '10m', 'wake.max': '20m', 'budget.day.wakes': 144 });
  });

  test("refuses a home or someone's files, and leaves nothing behind when it is refused", async () => {
    const world = await agent();
    expect(await world.refused('init', world.home, '--yes')).toContain('is a home already');
    expect(await world.refused('init', 'sub', '--yes')).toContain('is inside the home');
    const taken = join(world.root, 'taken');
    mkdirSync(taken);
    writeFileSync(join(taken, 'mine.txt'), 'mine');
    expect(await world.refused('init', taken, '--yes')).toContain('is not empty');
    expect(readdirSync(taken)).toEqual(['mine.txt']);
    const fresh = join(world.root, 'fresh');
    expect(await world.refused('init', fresh, '--yes', '--mission', `Use ${DUMMY_KEY}`)).toContain(
      'holds a credential',
    );
    expect(existsSync(fresh)).toBe(false);
  });

  test('works in a folder whose name needs quoting', async () => {
    const world = await agent({}, { folder: `it's a "home" $x: é` });
    expect(await world.wake('echo hi > a.md; selfsame letter hello')).toMatchObject({
      outcome: 'done',
      landed: ['a.md'],
    });
    world.expectSound();
  });
});

describe('the keeper', () => {
  test('a clone reads everything and writes nothing, until it is claimed', async () => {
    const world = await agent({}, { mission: 'Carry on.' });
    await world.wake('selfsame letter "From the first copy"; selfsame next 2h');
    const clone = join(world.root, 'clone');
    world.git('clone', '-q', world.home, clone);
    const before = snapshot(clone);
    for (const read of [
      'status',
      'log',
      'show last',
      'brief',
      'directive list',
      'inbox',
      'held',
      'doctor',
      'config get',
    ]) {
      await world.ok('-C', clone, ...read.split(' '));
    }
    for (const write of [
      'wake',
      'run',
      'send hi',
      'directive add x',
      'pause',
      'config set wake.min 5m',
      'undo last',
      'watchdog',
    ]) {
      expect(await world.refused('-C', clone, ...write.split(' '))).toContain('keeper claim');
    }
    expect(snapshot(clone)).toEqual(before);

    await world.ok('-C', clone, 'keeper', 'claim');
    expect(await world.json('-C', clone, 'wake')).toMatchObject({ outcome: 'done' });
    expect(world.left('briefing')).toContain('From the first copy');

    world.git('pull', '-q', '--ff-only', clone, 'main');
    expect(await world.json('status')).toMatchObject({ role: 'bud' });
  });

  test('the key follows a home that is moved, and not one that is copied', async () => {
    const world = await agent();
    const [copy, moved] = [join(world.root, 'copy'), join(world.root, 'moved')];
    cpSync(world.home, copy, { recursive: true });
    expect(await world.json('-C', copy, 'status')).toMatchObject({ role: 'bud' });
    renameSync(world.home, moved);
    expect(await world.json('-C', moved, 'wake')).toMatchObject({ outcome: 'done' });
    expect(await world.json('-C', copy, 'status')).toMatchObject({ role: 'bud' });
  });

  test('a clone made during a wake charges that wake in full, and goes on', async () => {
    const world = await agent();
    world.script('pause midway');
    const running = world.run(['wake']);
    await world.paused('midway');
    const clone = join(world.root, 'clone');
    world.git('clone', '-q', world.home, clone);
    world.release('midway');
    await running;
    expect((await world.json('-C', clone, 'status')).nextWakeAt).not.toBeNull();
    await world.ok('-C', clone, 'keeper', 'claim');
    await world.ok('-C', clone, 'wake');
    expect(await world.json('-C', clone, 'log')).toMatchObject([
      { outcome: 'done' },
      { outcome: 'interrupted', charged: { minutes: 20 } },
    ]);
  });
});

test('a newer format is refused without a write', async () => {
  const world = await agent();
  world.write('selfsame.yaml', `${world.read('selfsame.yaml').replace('format: 1', 'format: 2')}\nfuture: true\n`);
  const before = snapshot(world.root);
  for (const command of ['wake', 'send hi', 'config set format 1', 'keeper claim', 'run', 'status']) {
    expect(await world.refused(...command.split(' '))).toMatch(/format 2.*\nUpgrade selfsame/);
  }
  expect(snapshot(world.root)).toEqual(before);
});
