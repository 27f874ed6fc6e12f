import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { agent, until } from '../support/world.ts';

/** A test must not touch the machine's own service manager, so this records what it would have been told. */
function recordCalls(world, program) {
  writeFileSync(join(world.bin, program), `#!/bin/sh\necho "$*" >> ${world.out}/calls\n`, { mode: 0o755 });
}

test.each([
  [
    'systemd',
    'systemctl',
    3,
    /--user enable (\S+)\.service \1-watchdog\.timer\n--user restart/,
    '--user start',
    'disable --now',
  ],
  [
    'launchd',
    'launchctl',
    2,
    /^bootstrap gui\/\d+ \S+\.plist\nbootstrap \S+ \S+-watchdog\.plist/,
    'kickstart',
    'bootout',
  ],
])('%s: install, restart by the watchdog, and uninstall', async (manager, program, count, enable, start, disable) => {
  const world = await agent({ 'engine.env': ['MY_KEY'] });
  await world.storeSecret('MY_KEY', 'dummy-0123456789');
  recordCalls(world, program);
  await world.ok('service', 'install', '--manager', manager);
  const { files } = await world.json('service', 'install', '--manager', manager, '--print');
  expect(files).toHaveLength(count);
  for (const { path, text } of files) {
    expect(path.startsWith(world.env.HOME), path).toBe(true);
    expect(readFileSync(path, 'utf8')).toBe(text);
    expect(text).not.toContain('dummy');
  }
  expect(files[0].text).toContain(world.bin);
  expect(world.left('calls')).toMatch(enable);
  expect(await world.refused('status')).toContain('installed, but the daemon is not running');

  const daemon = world.start(['run']);
  await until(() => daemon.output().includes('Next wake'));
  daemon.kill('SIGKILL');
  await daemon.done;
  expect(await world.refused('watchdog')).toContain('Started the service.');
  expect(world.left('calls')).toContain(start);

  await world.ok('service', 'uninstall');
  expect(world.left('calls')).toContain(disable);
  expect(files.filter(({ path }) => existsSync(path))).toEqual([]);
});

test('without a service manager, it says what it wrote and what is left to do', async () => {
  const world = await agent();
  const text = await world.refused('service', 'install', '--manager', 'systemd');
  expect(text).toMatch(/not running.*it is not installed[\s\S]*\.service[\s\S]*systemctl --user enable/);
});

test('what works only in this shell is found before the service is installed', async () => {
  const world = await agent({ 'engine.env': ['MY_KEY'] });
  Object.assign(world.env, {
    MY_KEY: 'dummy-0123456789',
    HTTPS_PROXY: 'http://me:password@127.0.0.1:9',
    NO_PROXY: 'localhost',
  });
  recordCalls(world, 'systemctl');
  expect(await world.ok('doctor')).toMatch(/warn +secrets +MY_KEY.*only in this environment/);
  const install = ['service', 'install', '--manager', 'systemd'];
  expect(await world.refused(...install)).toMatch(/FAIL +secrets +MY_KEY.*selfsame secret set MY_KEY/);
  expect(world.left('calls')).toBeUndefined();
  const { files } = await world.json(...install, '--force');
  expect(readFileSync(files[0].path, 'utf8')).toContain('NO_PROXY=localhost');
  expect(readFileSync(files[0].path, 'utf8')).not.toMatch(/dummy|password/);
});

test.each([
  ['echo yes', 'Lingering is on', false],
  ['echo no', 'Lingering is on', true],
  ['echo Access denied >&2; exit 1', 'sudo loginctl enable-linger', true],
])('with a loginctl that does `%s`, it says "%s"', async (behaviour, said, isAsked) => {
  const world = await agent();
  recordCalls(world, 'systemctl');
  world.place('bin/loginctl', `#!/bin/sh\necho "$*" >> ${world.out}/calls\n${behaviour}\n`, 0o755);
  expect((await world.run(['service', 'install', '--manager', 'systemd'])).text).toContain(said);
  expect(world.left('calls').includes('enable-linger')).toBe(isAsked);
});
