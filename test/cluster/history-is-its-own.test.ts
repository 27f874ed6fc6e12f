import { cpSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { AS_CLAUDE, costing, prints } from '../support/claude-output.ts';
import { agent, FAST, listener, says, until } from '../support/world.ts';

/** Since the tag and the branch `before`, it has spent its month's $200, been given a directive and been paused. */
async function spentAndPaused(settings = {}) {
  const world = await agent({ 'budget.month.usd': 200, ...settings }, { mission: 'Work.' });
  await world.wake('echo first > work.md');
  world.sh('cd home; git tag before; git branch older');
  await world.wake('echo second >> work.md; echo new > new.md');
  await world.ok('spend', '200', 'A server');
  await world.ok('directive', 'add', 'Never deploy on a Friday.');
  await world.ok('pause');
  world.script('');
  return world;
}

const inHome = (world, script) => world.sh(`cd home; ${script}`);
const monthUsd = async (world) => (await world.json('status')).spend.month.charged.usd;

async function expectStopped(world, ...losses) {
  const launches = world.launches();
  const head = world.git('rev-parse', 'HEAD');
  const refusal = await world.refused('wake');
  for (const loss of [...losses, 'selfsame history restore', 'selfsame history accept'])
    expect(refusal).toContain(loss);
  expect(world.launches()).toBe(launches);
  expect(world.git('rev-parse', 'HEAD')).toBe(head);
  expect((await world.json('status')).problems.join()).toContain('selfsame history restore');
}

const ALL = ['the pause', 'OD-002 ("Never deploy on a Friday.")', '$200.00 spent'];

const WAYS_BACK = {
  'a hard reset': 'git reset -q --hard before',
  'a switch to an older branch': 'git switch -q older',
  'a forced pull':
    'git clone -q --bare . ../r.git; git -C ../r.git branch -f main before; git fetch -q ../r.git main; git reset -q --hard FETCH_HEAD',
  'a revert': 'git revert --no-edit before..HEAD',
  'a restore of old files': 'git restore --source before .',
  'a checkout of old files, committed': 'git rm -rq .; git checkout before -- .; git commit -qm Back',
};

describe.each(Object.entries(WAYS_BACK))('%s', (_, script) => {
  test('stops the agent, says what was lost, and can be restored', async () => {
    const world = await spentAndPaused();
    const tree = world.git('rev-parse', 'HEAD^{tree}');
    inHome(world, script);
    await expectStopped(world, ...ALL);
    await world.ok('history', 'restore');
    expect(world.git('rev-parse', 'HEAD^{tree}')).toBe(tree);
    expect(world.git('branch', '--show-current')).toBe('main');
    expect(await world.refused('wake')).toContain('paused');
    world.expectSound();
  });
});

test.each(['a hard reset', 'a switch to an older branch', 'a revert'])(
  '%s can be accepted, and spent money stays spent',
  async (way) => {
    const world = await spentAndPaused();
    inHome(world, WAYS_BACK[way]);
    expect(await world.ok('history', 'accept')).toMatch(/OD-002.*still paused/s);
    expect(world.read('work.md')).toBe('first\n');
    expect(await world.json('directive', 'list')).toHaveLength(1);
    await world.ok('resume');
    expect(await world.refused('wake')).toContain('budget.month.usd');
    expect((await world.json('directive', 'add', 'Another.')).id).toBe('OD-003');
    expect(await world.json('log')).toHaveLength(2);
    expect((await world.json('status')).problems).toEqual([]);
    world.expectSound();
  },
);

test('spent money stays spent when an older copy of the whole folder is put back', async () => {
  const world = await agent({ 'budget.month.usd': 200 });
  await world.ok('spend', '5', 'A domain');
  world.sh('cp -a home copy');
  await world.ok('spend', '195', 'A server');
  await world.ok('pause');
  world.sh('rm -rf home; mv copy home');
  expect(await world.refused('keeper', 'claim')).toMatch(/Git no longer has.*the pause.*\$195.00 spent/s);
  await world.refused('history', 'restore');
  await world.ok('history', 'accept');
  await world.ok('keeper', 'claim');
  expect(await monthUsd(world)).toBe(200);
  expect(world.schedule().paused).not.toBeNull();
});

test("a restore keeps the owner's own commits and edits", async () => {
  const world = await spentAndPaused();
  inHome(
    world,
    'git reset -q --hard before; echo mine > mine.md; git add .; git commit -qm Mine; echo other > work.md',
  );
  expect(await world.ok('history', 'restore')).toMatch(/before-restore-\w+.*You had changed work.md too/s);
  expect(['mine.md', 'work.md', 'new.md'].map((path) => world.read(path))).toEqual(['mine\n', 'other\n', 'new\n']);
  expect(await monthUsd(world)).toBe(200);

  inHome(world, 'echo more > more.md; git add .; git reset -q --soft HEAD~3; git commit -qm Squashed');
  await expectStopped(world, 'squashed');
  await world.ok('history', 'restore');
  expect(world.read('more.md')).toBe('more\n');
  world.expectSound();
});

test('one commit that is rebased away or reverted, or one old file, is noticed', async () => {
  const world = await spentAndPaused();
  await world.ok('send', 'Later.');
  const commitOf = (subject) => world.git('log', '-n1', '--format=%H', `--grep=^${subject}`);
  for (const [script, loss] of [
    [`git rebase -q --onto ${commitOf('Add OD-002')}^ ${commitOf('Add OD-002')}`, 'OD-002'],
    [`git revert --no-edit ${commitOf('Add OD-002')}`, 'OD-002'],
    [`git revert --no-edit ${commitOf('Pause')}`, 'the pause'],
    ['git checkout before -- ledger/2*', '$200.00 spent'],
    ['git checkout before -- ledger; git stash -q; git stash pop -q', 'the pause'],
  ]) {
    inHome(world, script);
    await expectStopped(world, loss);
    await world.ok('history', 'restore');
  }
  expect(await world.json('directive', 'list')).toHaveLength(2);
  expect(await monthUsd(world)).toBe(200);
});

test.each([
  ['git switch -q older', 'restore'],
  ['git switch -qc experiment', 'restore'],
  ['git reset -q --hard older', 'accept'],
])('after `%s` during a wake, that lands only on `history %s`, with its cost', async (script, answer) => {
  const world = await agent(AS_CLAUDE);
  world.git('branch', 'older');
  world.script(`echo x > work.md; pause working; ${prints(costing(0.25))}`);
  const running = world.run(['wake']);
  await world.paused('working');
  inHome(world, script);
  world.release('working');
  expect((await running).text).toContain('could not land yet');
  await world.refused('watchdog');
  expect(world.git('log', '--all', '--format=%s', '--', 'work.md')).toBe('');
  await world.ok('history', answer);
  expect(world.git('branch', '--format=%(refname:short)', '--contains', 'HEAD')).toBe('main');
  expect(world.read('work.md')).toBe('x\n');
  expect(await monthUsd(world)).toBe(0.25);
  world.expectSound();
});

test.each([
  ['git reset -q --hard older', 'history accept'],
  ['git checkout -q HEAD^', 'watchdog'],
])('what a wake pays after `%s` counts against its cap, and is booked once', async (script, command) => {
  const world = await agent({ 'budget.wake.usd': 2 });
  world.git('branch', 'older');
  world.script('pause working; selfsame spend 1.50 A domain; selfsame spend 1.50 A domain; pause never');
  const running = world.run(['wake']);
  await world.paused('working');
  inHome(world, script);
  world.release('working');
  await running;
  const waiting = world.state('deferred-rows');
  cpSync(waiting, `${waiting}-copy`, { recursive: true });
  world.git('checkout', '-q', 'main');
  await world.ok(...command.split(' '));
  expect((await world.json('show', 'last')).reason).toContain('$2.00 allowed');
  // As if a crash had come between their commit and their removal.
  cpSync(`${waiting}-copy`, waiting, { recursive: true });
  await world.ok('pause');
  expect((await world.json('status')).spend.month.outside).toBe(3);
  world.expectSound();
});

test('`pause --now` stops a wake that a reset has taken off the record', async () => {
  const world = await agent();
  world.git('branch', 'older');
  world.script('echo x > work.md; pause working');
  const running = world.run(['wake']);
  await world.paused('working');
  world.git('reset', '-q', '--hard', 'older');
  expect(await world.refused('pause', '--now')).toMatch(/is being stopped, but no pause.*history restore/s);
  await running;
  await world.ok('history', 'restore');
  expect((await world.json('show', 'last')).outcome).toBe('interrupted');
  expect(world.read('work.md')).toBe('x\n');
});

test("the owner's ordinary git stops nothing", async () => {
  const world = await agent();
  await world.wake('echo x > work.md');
  for (const script of [
    'echo a > a.md; git add .; git commit -qm A; git commit -q --amend -m Better',
    'echo b > b.md; git add .; git commit -qm B; git reset -q --hard HEAD^',
    'git clone -q . ../clone; (cd ../clone; echo c > c.md; git add .; git commit -qm C); git pull -q --ff-only ../clone main',
    'git switch -qc side HEAD~3; echo d > d.md; git add .; git commit -qm D; git switch -q main; git merge -q --no-edit side',
    'echo e >> a.md; git stash -q; git stash pop -q',
    'echo e >> a.md; git stash -q',
    'git stash pop -q',
    'git commit -q --amend -m Reworded',
    'echo Mended. > work.md; git rm -q d.md; git commit -qa --amend --no-edit',
    '(cd ../clone; echo f > f.md; git add .; git commit -qm F); git pull -q --no-rebase --no-edit ../clone main',
    '(cd ../clone; git pull -q; echo g > g.md; git add .; git commit -qm G)',
    'git pull -q --rebase ../clone main',
    'git checkout -q HEAD~5; git checkout -q main',
    'git branch -m trunk',
    'git gc -q --prune=now',
  ]) {
    inHome(world, script);
    expect((await world.wake('')).outcome, script).toBe('done');
  }
});

test('an amend cannot take a cost back', async () => {
  const world = await agent();
  await world.wake('');
  await world.ok('spend', '7', 'A domain');
  inHome(world, 'git checkout HEAD^ -- ledger; git commit -q --amend --allow-empty --no-edit');
  await expectStopped(world, '$7.00 spent');
  await world.ok('history', 'accept');
  expect(await monthUsd(world)).toBe(7);
});

test('a look at an old commit during a wake only delays its landing', async () => {
  const world = await agent(AS_CLAUDE);
  world.script(`echo x > work.md; pause working; ${prints(costing(0.25))}`);
  const running = world.run(['wake']);
  await world.paused('working');
  world.git('checkout', '-q', 'HEAD^');
  world.release('working');
  expect((await running).text).toContain('git switch main');
  await world.refused('watchdog');
  world.git('checkout', '-q', 'main');
  await world.ok('watchdog');
  expect((await world.json('show', 'last')).outcome).toBe('done');
  expect(world.read('work.md')).toBe('x\n');
  expect(await monthUsd(world)).toBe(0.25);
});

test("the daemon stops and alerts, doctor fails, and the chain goes on after the owner's answer", async () => {
  const hook = await listener();
  const world = await agent({ ...FAST, 'alerts.webhook': hook.url }, { mission: 'Work.' });
  world.git('tag', 'before');
  await world.ok('pause');
  const daemon = world.start(['run']);
  await says(daemon, 'paused');
  world.git('reset', '-q', '--hard', 'before');
  await until(() => hook.requests.some(({ body }) => /the pause.*history restore/s.test(body)));
  expect(await world.refused('doctor')).toMatch(/FAIL.*the pause/);
  expect(await world.refused('status')).toMatch(/Next wake +none/);
  expect(world.launches()).toBe(0);
  await world.ok('history', 'restore');
  await world.ok('resume');
  await until(() => world.launches() > 0);
});

test("a home with no note of its last commit, as the last release left it, is guarded by git's reflog", async () => {
  const world = await spentAndPaused();
  rmSync(world.state('history'), { recursive: true });
  inHome(world, WAYS_BACK['a hard reset']);
  await expectStopped(world, ...ALL);
  await world.ok('history', 'restore');
  expect(await monthUsd(world)).toBe(200);
});

test('a reset to before a claim does not take the key away', async () => {
  const world = await agent();
  world.sh('git clone -q home clone; rm -rf home; mv clone home; cd home; git tag before');
  await world.ok('keeper', 'claim');
  world.git('reset', '-q', '--hard', 'before');
  expect(await world.refused('keeper', 'claim')).toContain('selfsame history restore');
  await world.ok('history', 'accept');
  expect((await world.json('status')).role).toBe('keeper');
});
