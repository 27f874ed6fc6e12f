import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { agent, FAST, listener, says, until } from '../../support/world.ts';

const roleOf = async (world, folder) => (await world.json('-C', join(world.root, folder), 'status')).role;

/** Moves the home, and has the world look for it in its new place. */
function move(world, command = 'mv home moved') {
  world.sh(command);
  world.home = join(world.root, 'moved');
}

/** What a move to another disk leaves: new files, and a record of the old ones that names another disk. */
function moveToAnotherDisk(world) {
  const identity = world.state('home-identity');
  move(world, `cp -a home moved; rm -rf home; sed 's/^[0-9]*/1/' ${identity} > new; mv new ${identity}`);
}

describe('the key', () => {
  test('stays with a renamed home that has not been used since, although a copy is used first', async () => {
    const world = await agent();
    move(world, 'cp -a home copy; mv home moved');
    expect(await world.json('-C', '../copy', 'wake')).toMatchObject({ outcome: 'refused' });
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
  });

  test("does not go to a stale copy that is put in the home's place", async () => {
    const world = await agent();
    world.sh('cp -a home copy');
    await world.ok('pause');
    move(world, 'mv home moved; mv copy home');
    expect(await roleOf(world, 'home')).toBe('bud');
  });

  test('follows a move to another disk, and passes over a stale copy there', async () => {
    const world = await agent();
    world.sh('cp -a home copy');
    await world.ok('send', 'Hello');
    moveToAnotherDisk(world);
    expect(await roleOf(world, 'copy')).toBe('bud');
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
  });

  test('goes with the secrets to a complete copy that is claimed after the original was deleted', async () => {
    const world = await agent();
    await world.storeSecret('TOKEN', 'dummy-0123456789');
    move(world, 'cp -a home moved; rm -rf home');
    expect(await roleOf(world, 'moved')).toBe('bud');
    expect(await world.ok('keeper', 'claim')).toContain('takes its place');
    expect(await world.ok('secret', 'list')).toContain('TOKEN');
    expect(await world.wake()).toMatchObject({ outcome: 'done' });
  });
});

describe.runIf(process.platform === 'linux')('a rename', () => {
  test('under the daemon leaves the chain going, and the service names the new path', async () => {
    const world = await agent(FAST);
    world.place('bin/systemctl', '#!/bin/sh\n', 0o755);
    await world.ok('service', 'install', '--manager', 'systemd', '--force');
    const { files } = await world.json('service', 'install', '--manager', 'systemd', '--print');
    world.script('selfsame next sleep');
    const daemon = world.start(['-C', world.home, 'run'], { cwd: world.root });
    await says(daemon, 'Next wake');
    move(world);
    await says(daemon, `The home has moved to ${world.home}.`);
    await world.ok('send', 'Hello');
    await until(async () => (await world.json('log'))[0]?.outcome === 'done');
    for (const { path } of files.slice(0, 2)) expect(readFileSync(path, 'utf8')).toContain(`"-C" "${world.home}"`);
    expect(await world.ok('-C', join(world.root, 'home'), 'watchdog')).toContain('All is well.');
    expect(existsSync(join(world.root, 'home'))).toBe(false);
  });
});

describe('a home that is gone', () => {
  test('is reported by the daemon, which lands the wake that was running once the home is found again', async () => {
    const hook = await listener();
    const world = await agent({ ...FAST, 'alerts.webhook': hook.url }, { mission: 'Work.' });
    world.script('echo So far > work.md; pause midway');
    const daemon = world.start(['-C', world.home, 'run'], { cwd: world.root });
    await world.paused('midway');
    world.script('selfsame next sleep');
    moveToAnotherDisk(world);
    await until(() => hook.requests.length > 0);
    expect(hook.requests[0].body).toContain('The home is no longer in');
    expect(existsSync(join(world.root, 'home'))).toBe(false);

    await world.run(['watchdog']);
    await says(daemon, `The home is back, in ${world.home}.`);
    await until(() => world.has('work.md') && world.launches() === 2);
    expect(await world.ok('outbox')).toContain('The home is no longer in');
  });

  test('is reported once by the watchdog, and its service can still be removed', async () => {
    const hook = await listener();
    const world = await agent({ 'alerts.webhook': 'env:HOOK' });
    await world.storeSecret('HOOK', hook.url);
    world.place('bin/systemctl', '#!/bin/sh\n', 0o755);
    await world.ok('service', 'install', '--manager', 'systemd', '--force');
    await world.run(['watchdog']);
    // An empty folder is what an unmounted disk leaves.
    world.sh('rm -rf home; mkdir home');
    for (const _ of [1, 2]) expect(await world.refused('watchdog')).toContain('mount it');
    expect(hook.requests.filter(({ body }) => body.includes('no longer in'))).toHaveLength(1);
    expect(world.sh('ls -A home')).toBe('');
    expect(await world.ok('service', 'uninstall')).toContain('Removed');
  });
});
