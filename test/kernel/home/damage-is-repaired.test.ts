import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AS_CLAUDE, costing, prints } from '../../support/claude-output.ts';
import { agent, until } from '../../support/world.ts';

const DAMAGE = {
  emptied: () => '',
  'cut short': (bytes) => bytes.subarray(0, bytes.length >> 1),
  zeroed: (bytes) => Buffer.alloc(bytes.length),
};

function damage(path, how = DAMAGE.emptied) {
  const bytes = how(readFileSync(path));
  rmSync(path);
  writeFileSync(path, bytes);
}

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

function objectOf(world, name) {
  const id = world.git('rev-parse', name);
  return world.path(`.git/objects/${id.slice(0, 2)}/${id.slice(2)}`);
}

async function livedIn() {
  const world = await agent({}, { mission: 'Work.' });
  await world.wake('mkdir notes; echo The heron nests here. > notes/heron.md');
  return world;
}

async function expectWorking(world) {
  expect(await world.wake('echo More. >> notes/heron.md')).toMatchObject({
    outcome: 'done',
    landed: ['notes/heron.md'],
  });
  expect(world.read('notes/heron.md')).toMatch(/^The heron nests here\.\n(More\.\n)+$/);
  world.expectSound();
}

test.each(Object.keys(DAMAGE))('every private file is rebuilt when it is %s', async (how) => {
  const world = await livedIn();
  await world.ok('search', 'heron');
  const state = world.state();
  // The key cannot be rebuilt, and the others lead to it, so they are damaged one at a time in the next test.
  const spared = /\/(keeper\.key|id|home|home-identity|transactions)$/;
  const files = [world.path('.git/selfsame'), state].flatMap(filesIn).filter((path) => !spared.test(path));
  expect(files).toEqual(expect.arrayContaining([world.path('.git/selfsame/index'), join(state, 'desk.index')]));
  for (const path of files) damage(path, DAMAGE[how]);
  expect((await world.json('status')).problems).toEqual([]);
  expect(await world.ok('search', 'heron')).toContain('notes/heron.md');
  await expectWorking(world);
  expect(world.git('log', '--format=%s')).not.toContain('Edit by hand');
});

test('each file that matters by itself is rebuilt, and the copy stays the keeper', async () => {
  const world = await livedIn();
  const local = ['index', 'index.commit', 'git/HEAD', 'id', 'transactions'].map((name) =>
    world.path(`.git/selfsame/${name}`),
  );
  const state = ['desk.index', 'home', 'home-identity', 'transactions'].map((name) => world.state(name));
  for (const path of [...local, ...state]) {
    damage(path);
    await expectWorking(world);
  }
});

test('a damaged ref or object is repaired by the next command, and doctor says so', async () => {
  const world = await livedIn();
  for (const harm of [
    () => damage(world.path('.git/refs/heads/main')),
    () => rmSync(world.path('.git/refs/heads/main')),
    () => damage(world.path('.git/HEAD'), DAMAGE.zeroed),
    () => damage(world.path('.git/config'), (bytes) => bytes.fill(0, 40)),
    () => damage(objectOf(world, 'HEAD')),
    () => damage(objectOf(world, 'HEAD^{tree}')),
    () => damage(objectOf(world, 'HEAD:ledger'), DAMAGE['cut short']),
    () => rmSync(objectOf(world, 'HEAD:notes')),
  ]) {
    const head = world.git('rev-parse', 'HEAD');
    harm();
    await expectWorking(world);
    expect(world.git('rev-list', 'HEAD')).toContain(head);
  }
  expect(await world.ok('doctor')).toMatch(/warn +git +repaired at/);
});

test("doctor mends the owner's other refs, and leaves a typing mistake in git's settings to the owner", async () => {
  const world = await livedIn();
  world.sh('cd home; git branch side HEAD^; git tag old; echo Mine. >> notes/heron.md; git stash -q');
  const before = world.git('rev-parse', 'side', 'stash');
  for (const ref of ['heads/side', 'stash', 'tags/old']) damage(world.path(`.git/refs/${ref}`));
  expect(await world.ok('doctor')).toContain('Set aside the unreadable refs/tags/old.');
  expect(world.git('rev-parse', 'side', 'stash')).toBe(before);
  await expectWorking(world);

  const mistyped = `[user\n${world.read('.git/config')}`;
  world.write('.git/config', mistyped);
  expect(await world.refused('doctor')).toMatch(/FAIL +git .*bad config line 1/);
  expect(world.read('.git/config')).toBe(mistyped);
});

test('an object that is damaged during a wake does not cost that wake its work', async () => {
  const world = await livedIn();
  world.script('echo More. >> notes/heron.md; pause working');
  const running = world.run(['wake']);
  await world.paused('working');
  damage(objectOf(world, 'HEAD:notes/heron.md'));
  world.release('working');
  expect((await running).code).toBe(0);
  expect(world.read('notes/heron.md')).toBe('The heron nests here.\nMore.\n');
  world.expectSound();
});

test("an owner's commit that never reached the disk is made again from its files", async () => {
  const world = await livedIn();
  world.sh('cd home; echo Mine. > mine.md; git add .; git commit -qm Mine');
  const objects = ['HEAD', 'HEAD^{tree}', 'HEAD:mine.md'].map((name) => objectOf(world, name));
  for (const path of [...objects, world.path('.git/index')]) damage(path);
  await expectWorking(world);
  expect(world.git('show', 'HEAD:mine.md')).toBe('Mine.');
});

test("a file of the owner's commit that never reached the disk is stored again before it changes", async () => {
  const world = await livedIn();
  world.set({ 'budget.month.usd': 123 });
  world.git('commit', '-qam', 'Raise the cap');
  damage(objectOf(world, 'HEAD:selfsame.yaml'));
  await world.ok('config', 'set', 'budget.month.usd', '124');
  expect(world.git('show', 'HEAD^:selfsame.yaml')).toContain('123');
  world.expectSound();
});

test('a search index whose snapshot has zeros in it is rebuilt', async () => {
  const world = await livedIn();
  await world.ok('search', 'heron');
  const snapshots = filesIn(world.path('.git/selfsame/search')).filter((path) => path.includes('snapshot-'));
  expect(snapshots).not.toEqual([]);
  for (const path of snapshots) damage(path, (bytes) => bytes.fill(0, 12));
  world.write('notes/egret.md', 'The egret fishes here.\n');
  expect(await world.ok('search', 'egret')).toContain('notes/egret.md');
});

test('doctor repairs old history from the files or a backup', async () => {
  const world = await livedIn();
  const old = objectOf(world, 'HEAD:notes/heron.md');
  damage(objectOf(world, 'HEAD:MEMORY.md'));
  damage(world.path('.git/index'));
  await world.ok('doctor');
  await expectWorking(world);
  await world.ok('backup');
  damage(old);
  expect(await world.ok('doctor')).toContain('from the backup');
  world.expectSound();

  world.git('gc', '-q');
  const [pack] = filesIn(world.path('.git/objects/pack')).filter((path) => path.endsWith('.pack'));
  damage(pack, DAMAGE['cut short']);
  damage(world.path('.git/packed-refs'), DAMAGE.zeroed);
  await expectWorking(world);
});

test.each([
  ['from another copy', 1],
  ['with a new history', 2],
])('the steps that doctor names for what it cannot repair work: %s', async (_, step) => {
  const world = await livedIn();
  await world.ok('spend', '7', 'A domain');
  world.sh('git clone -q --no-local home other');
  damage(objectOf(world, 'HEAD~2'));
  const { checks } = await world.json('doctor');
  const { status, detail } = checks.find(({ name }) => name === 'git');
  expect(status).toBe('fail');
  const [git, selfsame] = detail.split('`')[2 * step - 1].split(' && selfsame ');
  world.sh(`cd home; ${git.replace('OTHER_COPY', '../other')}`);
  await world.ok(...selfsame.split(' '));
  await expectWorking(world);
  expect((await world.json('status')).spend.month.charged.usd).toBe(7);
});

test('files that a power cut tore on the desk do not land, and the cost of that wake does', async () => {
  const world = await agent(AS_CLAUDE);
  await world.wake('for name in a b c d; do echo "All of note $name." > $name.md; done');
  world.script(`echo New. > new.md; echo Lost. > lost.md; echo More. >> d.md; ${prints(costing(0.25))}; pause working`);
  const running = world.start(['wake']);
  await world.paused('working');
  await until(async () => /\$0\.25/.test(await world.ok('status').then((text) => /This wake.*/.exec(text)?.[0])));
  running.kill('SIGKILL');
  await running.done;
  const [id] = readdirSync(world.state('wakes'));
  damage(world.state('desk/a.md'), DAMAGE['cut short']);
  damage(world.state('desk/b.md'), DAMAGE.zeroed);
  damage(world.state('desk/d.md'), (bytes) => bytes.fill(0, bytes.length - 2));
  rmSync(world.state('desk/c.md'));
  for (const name of ['desk/lost.md', 'desk.index', `wakes/${id}/progress.json`]) damage(world.state(name));
  writeFileSync(world.state('desk.boot'), 'an earlier boot');
  await world.ok('watchdog');
  expect(['a', 'b', 'c', 'd', 'new'].map((name) => world.read(`${name}.md`))).toEqual([
    'All of note a.\n',
    'All of note b.\n',
    'All of note c.\n',
    'All of note d.\nMore',
    'New.\n',
  ]);
  const { notes, charged } = await world.json('show', id);
  expect(notes.join()).toContain('stay as they were: a.md, b.md, c.md, lost.md');
  expect(charged.usd).toBe(0.25);
});
