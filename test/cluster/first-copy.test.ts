import { existsSync, mkdtempSync, readdirSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isWritable, removeAll } from '../../src/base/files/files.ts';
import { DUMMY_KEY, World } from '../support/world.ts';

const otherDisk = ['/dev/shm', '/tmp'].find(
  (path) => isWritable(path) && statSync(path).dev !== statSync(tmpdir()).dev,
);

function folderOnOtherDisk() {
  const folder = mkdtempSync(join(otherDisk, 'selfsame-test-'));
  onTestFinished(() => removeAll(folder));
  return folder;
}

const initWith = (world, ...options) => ['init', world.home, '--yes', '--engine', 'demo', ...options];
const copiesCheck = async (world) => (await world.json('doctor')).checks.find(({ name }) => name === 'copies');

test('init, status and doctor say that a home has no copy off its disk, and how to get one', async () => {
  const world = new World();
  const lack = /Copies +none off this disk.*sync\.remote.*backup\.folder/;
  expect(await world.ok(...initWith(world))).toMatch(lack);
  expect(await world.ok('status')).toMatch(lack);
  expect(await copiesCheck(world)).toMatchObject({ status: 'warn' });

  world.set({ 'backup.folder': join(world.root, 'backups') });
  expect(await world.ok('status')).toContain('none to backup.folder is on record');
  await world.ok('backup');
  expect(await world.ok('status')).toContain("backup.folder is on the home's own disk");
  expect((await world.json('status')).copiedOffDiskAt).toBeNull();
});

test.skipIf(!otherDisk)('init makes the first copies, and the home comes back from either', async () => {
  const world = new World();
  const disk = folderOnOtherDisk();
  world.sh(`git init -q --bare ${disk}/remote.git`);
  await world.ok(...initWith(world, '--mission', 'Sell', '--remote', `${disk}/remote.git`, '--backup', `${disk}/kept`));
  expect(await copiesCheck(world)).toMatchObject({ status: 'ok', detail: expect.stringContaining(`${disk}/kept`) });
  const head = world.git('rev-parse', 'HEAD');
  const branch = world.git('branch', '--show-current');
  const [bundle] = readdirSync(`${disk}/kept`);
  for (const [at, source] of [`${disk}/remote.git`, `${disk}/kept/${bundle}`].entries())
    expect(world.sh(`git clone -q -b ${branch} ${source} back${at}; git -C back${at} rev-parse HEAD`)).toBe(head);
});

test.skipIf(!otherDisk)('a backup fails while its disk is away, and makes no folder in its place', async () => {
  const world = new World();
  const disk = folderOnOtherDisk();
  await world.ok(...initWith(world, '--backup', `${disk}/kept`));
  world.sh(`mv ${disk}/kept ${disk}/away`);
  expect(await world.refused('backup')).toContain('another disk, and is not there now');
  expect(existsSync(`${disk}/kept`)).toBe(false);
  world.sh(`mv ${disk}/away ${disk}/kept`);
  await world.ok('backup');
  expect(readdirSync(`${disk}/kept`)).toHaveLength(2);
});

test.each([
  ['--backup', 'home/backups', 'inside the home'],
  ['--backup', 'unmounted/backups', 'Is its disk mounted?'],
  ['--backup', 'file', 'No backup can be written'],
  ['--remote', 'missing.git', 'git cannot reach'],
  ['--remote', 'used', 'is not empty'],
])('init %s %s is refused before anything is made', async (option, place, cause) => {
  const world = new World();
  world.sh(': > file; git init -q used; git -C used -c user.name=A -c user.email=a@b commit -qm First --allow-empty');
  expect(await world.refused(...initWith(world, option, place))).toContain(cause);
  expect(existsSync(world.home)).toBe(false);
});

test.each([DUMMY_KEY, 'a81Zq1mmv0b7c6d5e4f3', 'me:hunter2'])(
  'a remote that works with the login %s in its address is refused, and the login is not shown',
  async (login) => {
    const world = new World();
    const server = `https://${login}@git.invalid/`;
    world.sh('git init -q --bare remote.git');
    Object.assign(world.env, {
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: `url.${world.root}/.insteadOf`,
      GIT_CONFIG_VALUE_0: server,
    });
    const said = await world.refused(...initWith(world, '--remote', `${server}remote.git`));
    expect(said).toContain('without a password or token');
    expect(said).not.toContain(login);
    expect(existsSync(world.home)).toBe(false);
  },
);

test('a remote that takes no push leaves a home, and says what to do', async () => {
  const world = new World();
  world.sh('git init -q --bare remote.git');
  world.place('remote.git/hooks/pre-receive', '#!/bin/sh\nexit 1\n', 0o755);
  const { code, stderr } = await world.run(initWith(world, '--remote', 'remote.git'));
  expect(code).toBe(0);
  expect(stderr).toMatch(/first copy failed.*selfsame sync/);
  expect((await world.json('status')).copiedOffDiskAt).toBeNull();
});
