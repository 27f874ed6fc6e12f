import { renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { AS_CLAUDE, costing, prints } from '../support/claude-output.ts';
import { enlisted, withCluster } from '../support/fleet.ts';
import { Trial } from '../support/fleet-trial.ts';
import { PASSWORD } from '../support/postgres.ts';
import { isRunning, listener, says, until, World } from '../support/world.ts';

const shared = withCluster();
const hello = (world) => world.ok('send', 'Hello');

test('twelve agents finish three wakes each while a worker is killed, one is frozen and PostgreSQL crashes', async () => {
  const [{ root, env }, { cluster }] = [new World({ tools: ['bwrap'] }), shared];
  const trial = new Trial({ root, env, cluster, database: await cluster.newDatabase() });
  onTestFinished(() => trial.stopWorkers());
  await trial.addAgents(12);
  trial.startWorkers('--lease', '6s', '--at-once', '2');
  const cut = await trial.strike();
  await trial.untilAsleep();

  const { faults, byAgent } = await trial.findings();
  expect(faults).toEqual([]);
  for (const { name, id } of [...cut.killed, ...cut.frozen])
    expect(byAgent.get(name).find(({ start }) => start.id === id).end).toMatchObject({
      outcome: 'interrupted',
      charged: { wakes: 1 },
    });
  const status = JSON.parse((await trial.selfsame('--json', 'fleet', 'status')).stdout);
  expect(status).toMatchObject({ healthy: true, agents: { all: 12, asleep: 12 } });
  // A run across midnight has two days.
  const { rows } = await cluster.query(trial.database.name, 'SELECT sum(wakes)::int FROM selfsame.days');
  expect(rows[0].sum).toBeGreaterThanOrEqual([...byAgent.values()].flat().length);
});

test("a stale worker's wake is charged, and lands nothing, tells nothing and deploys nothing", async () => {
  const hook = await listener();
  const world = await enlisted(shared, { ...AS_CLAUDE, 'alerts.webhook': hook.url }, async (each) => {
    await each.ok(
      'action',
      'add',
      'deploy',
      '--',
      each.place('deploy', `#!/bin/sh\ntouch ${each.out}/deployed`, 0o755),
    );
    await hello(each);
  });
  world.script(`echo Stale > MEMORY.md; echo Stale > stale.md; selfsame tell Stale; pause frozen
    : > "$OUT/asking"; selfsame action run deploy; ${prints(costing(0.2))}`);
  const frozen = world.worker('--lease', '2s');
  await world.paused('frozen');
  frozen.kill('SIGSTOP');
  expect(await world.published()).toEqual([
    { start: expect.objectContaining({ reserved: expect.objectContaining({ usd: 1.5 }) }) },
  ]);
  world.release('frozen');
  await until(() => world.left('asking') !== undefined);

  world.script(`echo Fresh > fresh.md; selfsame next sleep; ${prints(costing(0.1))}`);
  const other = world.worker('--lease', '30s');
  await world.landed(2);
  await world.quiet();
  const tip = () => world.sh('git -C ada.git for-each-ref');
  const before = tip();
  frozen.kill('SIGCONT');
  await says(frozen, 'is refused, and nothing of it is sent');

  expect([tip(), hook.requests, world.left('deployed')]).toEqual([before, [], undefined]);
  expect(other.output()).toContain('has run out, in epoch 1');
  await world.ok('sync');
  expect([world.has('stale.md'), world.has('fresh.md'), await world.json('outbox')]).toEqual([false, true, []]);
  expect((await world.landed(2)).map(({ outcome, charged }) => [outcome, charged.usd])).toEqual([
    ['interrupted', 1.5],
    ['done', 0.1],
  ]);
  expect((await world.json('fleet', 'status')).spend).toMatchObject({ usd: 1.6, wakes: 2, unfinished: 1 });
});

test('a wake that outlasts its lease and the database is left to its worker, which publishes it', async () => {
  const world = await enlisted(shared, {}, hello);
  world.script('pause long; echo Done > done.md; selfsame next sleep');
  const workers = [world.worker('--lease', '3s'), world.worker('--lease', '3s')];
  await world.paused('long');
  await shared.cluster.crash();
  await sleep(3500);
  await shared.cluster.start();
  await until(() => workers.every((worker) => worker.output().includes('The database is back.')));
  await sleep(500);
  world.release('long');
  expect(await world.landed(1)).toMatchObject([{ outcome: 'done' }]);
  await world.quiet();
  expect([world.launches(), (await world.json('fleet', 'list'))[0].state]).toEqual([1, 'asleep']);
});

test('without the database nothing launches, and a lost one is rebuilt from the repositories', async () => {
  const world = await enlisted(shared, AS_CLAUDE);
  world.script(`echo One > one.md; selfsame next 3h; ${prints(costing(0.25))}`);
  await shared.cluster.crash();
  const sent = await world.run(['send', 'Hello']);
  expect([sent.code, sent.stderr]).toEqual([0, expect.stringContaining('cannot be used: connect ECONNREFUSED')]);
  const worker = world.worker();
  await says(worker, 'Nothing launches until it is back');
  const refusal = await world.refused('fleet', 'status');
  expect([refusal.includes('127.0.0.1'), (refusal + worker.output()).includes(PASSWORD)]).toEqual([true, false]);
  expect(world.launches()).toBe(0);
  await shared.cluster.start();
  const [{ nextWakeAt }] = await world.landed(1);
  await world.quiet();

  await world.sql('DROP SCHEMA selfsame, selfsame_queue CASCADE');
  expect(await world.json('fleet', 'list')).toEqual([]);
  // An operator's account, with neither the home nor its key.
  const operator = new World();
  operator.env.SELFSAME_DATABASE_URL = world.env.SELFSAME_DATABASE_URL;
  const added = await operator.run(['fleet', 'add', 'ada', '--remote', world.remote]);
  expect([added.code, added.stderr]).toEqual([0, expect.stringMatching(/key is not here[\s\S]*no cap/)]);
  expect(await operator.json('fleet', 'list')).toMatchObject([{ nextWakeAt, today: { usd: 0.25, wakes: 1 } }]);
  await world.ok('send', 'Again');
  await world.landed(2);

  await world.sql('UPDATE selfsame.fleet SET version = 2');
  expect(await world.refused('fleet', 'list')).toContain('version 2');
});

test('a remote that is away is retried, keeps its result, and stalls no other agent', async () => {
  const world = await enlisted(shared, {}, hello);
  world.script('[ -e "$OUT/first.here" ] || pause first; echo Done > done.md; selfsame next sleep');
  const worker = world.worker('--at-once', '1');
  await world.paused('first');
  renameSync(world.remote, `${world.remote}.away`);
  world.release('first');
  await says(worker, 'It tries again for up to 1h');
  await world.addAgent('bob');
  await world.landed(1, 'bob');
  renameSync(`${world.remote}.away`, world.remote);
  expect(await world.landed(1)).toMatchObject([{ outcome: 'done', landed: 1 }]);
  await world.quiet();

  worker.kill('SIGSTOP');
  await world.ok('send', 'Once more');
  renameSync(world.remote, `${world.remote}.away`);
  const stored = await world.run(['send', 'And this']);
  expect([stored.code, stored.stderr]).toEqual([1, expect.stringContaining('It is stored, and not delivered yet')]);
  worker.kill('SIGCONT');
  await says(worker, 'ada: The visit failed, and is tried again in 4s: git ls-remote to');
  expect(await world.ok('fleet', 'status')).toMatch(/Failing\n {2}- ada: git ls-remote .*\(2 visits in a row\)/);
  renameSync(`${world.remote}.away`, world.remote);
  await world.ok('sync');
  await until(() => /Once more[\s\S]*And this/.test(world.left('briefing')));
  await world.quiet();
  expect((await world.json('fleet', 'status')).healthy).toBe(true);
});

test('SIGTERM lets a wake finish and takes no other; a second one stops it, and its work is published', async () => {
  const world = await enlisted(shared, {}, hello);
  world.script('echo One > one.md; pause first; selfsame next 1s');
  const draining = world.worker();
  await world.paused('first');
  draining.kill('SIGTERM');
  await says(draining, 'Draining');
  world.release('first');
  expect([(await draining.done).code, await world.landed(1)]).toMatchObject([0, [{ outcome: 'done' }]]);

  world.script('echo Two > two.md; pause second');
  const stopped = world.worker();
  await world.paused('second');
  stopped.kill('SIGTERM');
  await says(stopped, 'Draining');
  stopped.kill('SIGTERM');
  expect((await stopped.done).code).toBe(0);
  expect((await world.landed(2))[1]).toMatchObject({ outcome: 'interrupted', landed: 1 });
  expect(world.sh('git -C ada.git log -1 --format=%b refs/selfsame/lease')).toContain('"holder":null');
  expect([world.launches(), (await world.json('fleet', 'status')).workers]).toEqual([2, []]);
});

test('a worker that is killed and started again lands what its wake had done', async () => {
  const world = await enlisted(shared, {}, hello);
  world.script('echo Half > half.md; echo $$ > "$OUT/pid"; pause killed');
  const killed = world.worker('--lease', '2s');
  await world.paused('killed');
  killed.kill('SIGKILL');
  await killed.done;
  world.script('selfsame next sleep');
  world.worker();
  expect((await world.landed(1))[0]).toMatchObject({ outcome: 'interrupted', landed: 1 });
  expect(isRunning(Number(world.left('pid')))).toBe(false);
});
