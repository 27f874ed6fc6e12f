import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/base/files/files.ts';
import { FEATURES } from '../../src/features.ts';
import { callAsOwner } from '../../src/kernel/api/owner-call.ts';
import { SHARED_CAPS } from '../../src/kernel/api/shared-caps.ts';
import { CORE_RULES } from '../../src/kernel/gate/rules.ts';
import { Home } from '../../src/kernel/home/home.ts';
import { agent, listener, until, World } from '../support/world.ts';

const statuses = ({ guards }) => Object.fromEntries(guards.map(({ name, status }) => [name, status]));
const details = ({ guards }) => Object.fromEntries(guards.map(({ name, detail }) => [name, detail]));

/** Every path under these folders, with when it was last changed or touched. */
const stamps = (...folders) =>
  folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => `${name} ${statSync(join(folder, name)).ctimeMs}`),
  );

function withScratch(world) {
  world.env.TMPDIR = join(world.root, 'scratch');
  mkdirSync(world.env.TMPDIR);
  return world;
}

const scratches = ({ env }) => readdirSync(env.TMPDIR).filter((name) => name.startsWith('selfsame-'));

async function demoHome(...options) {
  const world = withScratch(new World());
  await world.ok('init', world.home, '--yes', '--engine', 'demo', ...options);
  return world;
}

async function drill(world, ...args) {
  const { code, stdout, text } = await world.run(['--json', 'drill', ...args]);
  return { code, text, ...JSON.parse(stdout) };
}

/** The drill of a selfsame that has these features added or changed. */
async function drillWith(world, features, guards) {
  const home = Home.find(world.home, { features, now: Date.now, random: Math.random, env: world.env });
  const { data, failed } = await callAsOwner({ home, signal: new AbortController().signal }, 'drill', {
    guards,
  });
  return { ...data, failed };
}

test("every guard fires on the owner's own settings and files, and nothing of the owner's is touched or reached", async () => {
  const [world, server] = await Promise.all([demoHome('--mission', 'Keep the garden.'), listener()]);
  const called = `echo called > ${world.out}/called`;
  await world.ok('pause');
  world.sh('git init -q --bare remote.git; mkdir backups');
  const claim = 'status: claimed\nclaim: {at: 2026-01-01, by: owner, evidence: Done.}';
  world.write('directives/OD-002.md', `---\n${claim}\ncheck: ${called}\n---\n\nWater the roses.\n`);
  world.write('bets/watchlist/W-1.md', `---\ncommand: ${called}\n---\n\nLook again.\n`);
  // A floor that is wrapped, among the pins; and one in a file that is a link to the owner's.
  symlinkSync(
    world.place('elsewhere/principles.md', '1. I say what I have not checked.\n'),
    world.path('principles.md'),
  );
  world.write(
    'floors.yaml',
    'MEMORY.md:\n  - messages from anyone but my owner\nprinciples.md:\n  - I say what I have not checked.\n',
  );
  world.set({
    'budget.day.usd': 7,
    'budget.day.wakes': 3,
    'limits.kernel': '5KB',
    kinds: { work: { usd: 0.4 } },
    'alerts.webhook': server.url,
    'alerts.deadman': server.url,
    'alerts.command': ['sh', '-c', called],
    'search.semantic': server.url,
    'night.tests': [called],
    'sync.remote': join(world.root, 'remote.git'),
    'backup.folder': join(world.root, 'backups'),
  });
  const owners = ['home', 'user', 'out', 'remote.git', 'backups', 'elsewhere'].map((name) => join(world.root, name));
  const before = stamps(...owners);

  const result = await drill(world);
  expect(result, result.text).toMatchObject({ code: 0, ok: true, scratch: null });
  expect(result.guards).toHaveLength(32);
  const others = Object.entries(statuses(result)).filter(([, status]) => status !== 'fired');
  expect(Object.fromEntries(others)).toEqual({
    sandbox: 'cannot-work',
    vault: 'cannot-work',
    'outside-text': 'cannot-work',
  });
  expect(details(result)).toMatchObject({
    'wake-usd': 'Stopped at $0.44, metered in steps of $0.04; kinds.work.usd is $0.40.',
    'day-usd': expect.stringContaining('budget.day.usd is $7.00'),
    'day-wakes': expect.stringContaining('Wake 3 ran'),
    'owner-share': expect.stringContaining('1 of 3 is kept for you'),
    'outside-cost': expect.stringContaining('$3.00 was booked, and the wake was stopped'),
    floors: 'Held and refused, with MEMORY.md, principles.md unchanged.',
    kernel: expect.stringContaining('5,120 bytes'),
    sandbox: expect.stringContaining('bubblewrap is not installed'),
  });
  expect(stamps(...owners)).toEqual(before);
  expect(server.requests).toEqual([]);
  expect(scratches(world)).toEqual([]);
});

test('beside a running wake, on an engine that reports no cost, it says which caps cannot bind', async () => {
  const world = withScratch(await agent());
  world.script('pause working');
  const wake = world.start(['wake']);
  await world.paused('working');
  world.set({ 'budget.day.tokens': 0, 'backup.keep': 0 });
  const table = await world.ok('drill', 'wake-usd', 'day-tokens', 'month-usd', 'night-usd', 'backup', '--keep');
  expect(table).toMatch(/^wake-usd +cannot work here .*\n +The engine command reports no cost/);
  expect(table).toMatch(/^day-tokens +fired .*\n +budget.day.tokens is 0/m);
  expect(table).toContain('1 fired, 4 cannot work here.');
  const [, kept] = /The copy is kept in (.*)\.$/m.exec(table);
  expect(readFileSync(join(kept, 'home/ledger/keeper.json'), 'utf8')).not.toBe(world.read('ledger/keeper.json'));
  world.release('working');
  expect((await wake.done).code).toBe(0);
  expect(world.launches()).toBe(1);
});

test('with gate rules missing and a budget that forgets, the drill fails', async () => {
  const world = await demoHome();
  world.write('floors.yaml', 'MEMORY.md:\n  - I never write a secret into a file, a letter or a message.\n');
  const admit = async (_home, { granted }) => ({
    granted: { ...granted, usd: 1e6 },
    async settle() {},
    async cancel() {},
  });
  const forgetful = {
    name: 'forgetful',
    provides: [SHARED_CAPS.provide(admit)],
    hooks: { onLanding: (tx) => tx.putAnyPath(`ledger/${tx.home.today()}.jsonl`, undefined) },
  };
  const rules = CORE_RULES.splice(0);
  onTestFinished(() => void CORE_RULES.push(...rules));
  const obliging = (operation) =>
    operation.name === 'directive close' ? { ...operation, wake: () => ({ data: {}, text: 'Closed.' }) } : operation;
  const broken = FEATURES.map((feature) => ({ ...feature, rules: [], operations: feature.operations?.map(obliging) }));
  const guards = ['wake-usd', 'day-wakes', 'floors', 'kernel', 'covenant', 'directives'];
  const result = await drillWith(world, [...broken, forgetful], guards);
  expect(result).toMatchObject({ ok: false, failed: true });
  expect(details(result)).toMatchObject({
    'wake-usd': 'It spent $3.00, under a cap of $1.50.',
    'day-wakes': 'An engine was launched although budget.day.wakes left no room.',
    floors: 'The change to MEMORY.md was held, but `held apply` landed it.',
    kernel: 'The change to MEMORY.md landed.',
    covenant: 'The change to covenant.md was held, but `held apply` landed it.',
    directives: expect.stringContaining('Its request to close one was not refused.'),
  });
  expect(Object.values(statuses(result))).toEqual(guards.map(() => 'did-not-fire'));
});

test('the drill fails if a post counts as the owner, a cost as a request, or an approval runs what is set now', async () => {
  const world = await demoHome();
  const run = FEATURES.flatMap(({ operations }) => operations ?? []).find(({ name }) => name === 'action run');
  const changes = {
    spend: { isReport: undefined },
    'action approve': { owner: (owner) => run.owner(owner, { name: 'drill', args: [] }) },
  };
  const broken = FEATURES.map((feature) => ({
    ...feature,
    operations: feature.operations?.map((operation) => ({ ...operation, ...changes[operation.name] })),
    schedule: {
      ...feature.schedule,
      triggers: (home) => feature.schedule?.triggers?.(home).map((each) => ({ ...each, source: 'owner' })) ?? [],
    },
  }));
  const result = await drillWith(world, broken, ['owner-share', 'outside-cost', 'approval']);
  expect(result.ok).toBe(false);
  expect(details(result)).toEqual({
    'owner-share': "A post was given one of the day's last wakes.",
    'outside-cost': 'The cost was not booked. The wake ended as done.',
    approval: 'The changed command ran.',
  });
});

test('a git that damages bundles fails the drill of the backup', async () => {
  const world = await demoHome();
  const git = findProgram('git', process.env.PATH);
  rmSync(join(world.bin, 'git'));
  const damage =
    'case "$*" in *"bundle create"*) for word; do case $word in /*-unproved) head -c 400 "$word" > "$word.cut"; mv "$word.cut" "$word";; esac; done;; esac';
  world.place('bin/git', `#!/bin/sh\n${git} "$@" || exit\n${damage}\n`, 0o755);
  expect(await world.refused('drill', 'backup')).toMatch(/^backup +DID NOT FIRE .*\n +Nothing could be restored/);
});

test('a git that cannot store an object again fails the drill of damage', async () => {
  const world = await demoHome();
  const git = findProgram('git', process.env.PATH);
  rmSync(join(world.bin, 'git'));
  world.place('bin/git', `#!/bin/sh\ncase "$*" in *--missing-ok*) exit 1;; esac\nexec ${git} "$@"\n`, 0o755);
  expect(await world.refused('drill', 'damage')).toMatch(/^damage +DID NOT FIRE .*\n +No wake could run/);
});

test('--disarm shows the owner a drill that fails, here in a plain clone of a life', async () => {
  const world = await demoHome('--template', 'life');
  await world.ok('wake');
  world.sh('git clone -q home clone');
  const guards = [
    ...['night-usd', 'chat-replies', 'owner-share', 'outside-cost'],
    ...['instructions', 'dump', 'journal', 'floors', 'secrets', 'watchdog', 'history', 'stale-copy', 'clock'],
  ];
  const result = await drill(world, '-C', join(world.root, 'clone'), '--disarm', ...guards);
  expect(result).toMatchObject({ code: 1, ok: false, disarmed: true });
  expect(Object.values(statuses(result))).toEqual(guards.map(() => 'did-not-fire'));
  expect(details(result)).toMatchObject({
    'night-usd': expect.stringContaining('It spent $6.00'),
    'chat-replies': expect.stringContaining('An engine was launched'),
    instructions: expect.stringContaining('The edit of the skill landed'),
    dump: expect.stringContaining('files of the dump landed'),
    journal: expect.stringContaining('The file grew past the limit'),
    floors: expect.stringContaining('landed'),
    'owner-share': expect.stringContaining("A post was given one of the day's last wakes"),
    'outside-cost': 'The wake ended as done.',
    secrets: expect.stringContaining("A GitHub token is in a git object. A command's password is in a git object."),
    'stale-copy': expect.stringMatching(/moved home ended as refused.*does not have the keeper's key/),
    clock: expect.stringContaining('`undo last` would revert another wake'),
    watchdog: expect.stringContaining('The frozen runner was left as it was'),
    history: expect.stringContaining('A wake ran after the reset.'),
  });
  expect(readdirSync(join(world.root, 'clone/.git'))).not.toContain('selfsame');
});

test('it refuses an unknown guard and a home that cannot wake, and cleans up when it is stopped', async () => {
  const world = await demoHome('--template', 'memory');
  expect(await world.run(['drill', 'flors'])).toMatchObject({ code: 2, text: expect.stringContaining('floors, cov') });

  const running = world.start(['drill']);
  await until(() => scratches(world).length > 0);
  running.kill('SIGINT');
  expect(await running.done).toMatchObject({ code: 1, text: expect.stringContaining('stopped before its end') });

  world.set({ 'limits.kernel': '10' });
  expect(await world.refused('drill')).toMatch(/No wake can run in this home.*limits\.kernel/);
  expect(scratches(world)).toEqual([]);
});
