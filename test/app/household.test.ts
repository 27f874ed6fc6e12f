import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { AS_CLAUDE, apiError, costing, prints } from '../support/claude-output.ts';
import { agent, FAST, until, World } from '../support/world.ts';

/** Homes of one user's that run the same script, each with a message waiting. */
async function household(names, settings = {}) {
  const world = await agent({ ...FAST, 'web.port': 'off', ...settings });
  world.in = (name, ...args) => world.json('-C', join(world.root, name), ...args);
  for (const name of names) {
    await world.ok('init', join(world.root, name), '--yes', '--engine', 'command');
    world.sh(`cp home/selfsame.yaml ${name}`);
    await world.in(name, 'send', 'Hello');
  }
  world.keep = (...args) => world.start(['run', ...args], { cwd: world.root });
  world.ends = async (name) => (await world.in(name, 'log')).flatMap(({ outcome }) => outcome ?? []);
  return world;
}

test('only so many homes wake at once, and one that is broken or missing stalls no other', async () => {
  const world = await household(['ada', 'bob', 'cy', 'broken']);
  world.place('broken/selfsame.yaml', 'format: 1\nwake: {min: soon}\n');
  world.script('pause all; selfsame next sleep');
  const daemon = world.keep('ada', 'bob', 'cy', 'broken', 'missing', './ada', '--at-once', '2');
  await until(() => world.launches() === 2);
  const waiting = async (name) =>
    (await world.run(['-C', join(world.root, name), 'status'])).stdout.includes('waits for its turn');
  await until(async () => (await Promise.all(['ada', 'bob', 'cy'].map(waiting))).includes(true));
  expect(world.launches()).toBe(2);
  world.release('all');
  for (const name of ['ada', 'bob', 'cy']) await until(async () => `${await world.ends(name)}` === 'done');
  daemon.kill('SIGTERM');
  const { code, text } = await daemon.done;
  expect([code, world.launches()]).toEqual([0, 3]);
  expect(text).toMatch(/broken: No wake can run.*wake\.min/);
  expect(text).toMatch(/missing: Error, and it will try again: .* does not exist/);
  expect(text).not.toContain('running already');
  expect(await world.refused('run', 'missing')).toContain('does not exist');
});

test('homes on one login share a budget, which counts what is reserved and outlasts a restart', async () => {
  const world = await household(['ada', 'bob', 'cy', 'keyed'], { ...AS_CLAUDE, 'budget.wake.usd': 1 });
  await world.run(['-C', join(world.root, 'keyed'), 'secret', 'set', 'ANTHROPIC_API_KEY', '--for', 'work'], {
    input: 'a-dummy-key-of-its-own',
  });
  world.script(`pause all; selfsame next sleep; ${prints(costing(0.75))}`);
  const command = ['ada', 'bob', 'cy', 'keyed', '--at-once', '4', '--usd', '1.5'];
  const refusal = 'shared cap is reached: $1.50 of $1.50, 2 wakes';
  const daemon = world.keep(...command);
  await until(() => world.launches() === 3 && daemon.output().includes(refusal));
  const [, refused] = / (\w+): No wake \(refused\)/.exec(daemon.output());
  expect(refused).not.toBe('keyed');
  await until(async () => (await world.ok('-C', join(world.root, refused), 'status')).includes(refusal));
  const reserved = world.sh('cat ada/ledger/2*.jsonl bob/ledger/2*.jsonl cy/ledger/2*.jsonl 2> /dev/null || true');
  expect(reserved.match(/(?<="reserved":{"usd":)[\d.]+/g).sort()).toEqual(['0.5', '1']);
  world.release('all');
  await until(() => daemon.output().match(/Wake \S+ (done|interrupted)/g)?.length === 3);
  daemon.kill('SIGTERM');
  await daemon.done;

  const again = world.keep(...command);
  await until(() => again.output().includes(refusal));
  expect(world.launches()).toBe(3);
  expect((await world.run(['run', 'ada', '--usd', 'lots'])).code).toBe(2);
});

test('a usage limit that one home meets holds the others on that login, until one finds it lifted', async () => {
  const world = await household(['ada', 'bob', 'keyed'], AS_CLAUDE);
  await world.run(['-C', join(world.root, 'keyed'), 'secret', 'set', 'ANTHROPIC_API_KEY', '--for', 'work'], {
    input: 'a-dummy-key-of-its-own',
  });
  const works = `selfsame next sleep; ${prints(costing(0.1))}`;
  world.script(
    `if git config user.name | grep -q keyed; then ${works}; else ${prints(...apiError('rate_limit', "You've hit your limit", 429))}; fi`,
  );
  world.keep('ada', 'bob', 'keyed', '--at-once', '1');
  const ends = () => Promise.all(['ada', 'bob', 'keyed'].map(world.ends));
  await until(async () => (await ends()).flat().length === 2);
  await sleep(1000);
  const [ada, bob, keyed] = await ends();
  expect([[...ada, ...bob], keyed]).toEqual([['limited'], ['done']]);
  const [met, told] = ada.length > 0 ? ['ada', 'bob'] : ['bob', 'ada'];
  expect((await world.in(told, 'status')).outages).toEqual((await world.in(met, 'status')).outages);

  world.script(works);
  await world.in(met, 'resume');
  await until(async () => `${await world.ends(told)}` === 'done');
});

test('one machine loads neither pg nor pg-boss, and a fleet says what it lacks', async () => {
  const world = await agent();
  const spy = world.place(
    'spy.cjs',
    `require('node:module').registerHooks({ resolve(name, context, next) {
      if (/^pg(-boss)?$/.test(name)) throw Object.assign(new Error('Loaded ' + name), { code: 'ERR_MODULE_NOT_FOUND' });
      return next(name, context);
    } });`,
  );
  world.env.NODE_OPTIONS = `--require ${spy}`;
  await world.ok('send', 'Hello');
  const daemon = world.start(['run', '.']);
  await until(() => /Wake \S+ done/.test(daemon.output()));
  expect(await new World().refused('fleet', 'status')).toContain('SELFSAME_DATABASE_URL is not set');
  for (const [url, cause] of [
    ['mysql://x', 'not a PostgreSQL URL'],
    ['postgres://me:/secret@127.0.0.1/none', 'Write those as %2F'],
    ['postgres://127.0.0.1:1/none', 'needs the optional packages'],
  ])
    expect((await world.run(['fleet', 'status'], { env: { SELFSAME_DATABASE_URL: url } })).stderr).toContain(cause);
});
