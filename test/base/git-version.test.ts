import { realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { abilitiesOf } from '../../src/base/git/git-version.ts';
import { agent, World } from '../support/world.ts';

/** The real git, which gives this as its version and records its arguments. */
function claim(world, version) {
  // A process asks for git's version once.
  world.isWarm = false;
  const real = realpathSync(join(world.bin, 'git'));
  rmSync(join(world.bin, 'git'));
  const script = `[ "$1" = --version ] && echo 'git version ${version}' && exit\necho "$*" >> ${world.out}/calls\nexec ${real} "$@"`;
  world.place('bin/git', `#!/bin/sh\n${script}\n`, 0o755);
}

test('a git that is too old is named before anything is made', async () => {
  const world = new World();
  claim(world, '2.30.2');
  expect(await world.refused('init', world.home, '--yes', '--engine', 'demo')).toContain(
    'needs git 2.34 or later, and the one on PATH is 2.30.2',
  );
  expect(world.has('.')).toBe(false);
});

test.each([
  ['2.34.1', 'core.fsyncObjectFiles=true', true],
  ['2.39.5 (Apple Git-154)', 'core.fsyncObjectFiles', false],
])('git %s is told to sync in the way that it knows', async (version, setting, isGiven) => {
  const world = await agent();
  claim(world, version);
  await world.ok('send', 'Hello');
  const calls = world.left('calls').trim().split('\n');
  expect(new Set(calls.map((call) => call.includes(setting)))).toEqual(new Set([isGiven]));
  for (const call of calls) expect(call).toMatch(/core\.fsmonitor= .*core\.fsyncMethod=fsync/);
});

test('a later major version will do, and a stub says what it wants', () => {
  expect(abilitiesOf('git version 3.0.0.rc1')).toEqual({ syncsRefs: true });
  expect(() => abilitiesOf('xcode-select: note: No developer tools were found')).toThrow(/does not run: xcode-select/);
});
