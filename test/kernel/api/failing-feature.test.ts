import { describe, expect, test } from 'vitest';
import { currentConditions } from '../../../src/features/alerts/health.ts';
import { doOneOf, readAgenda } from '../../../src/features/scheduler/due-jobs.ts';
import { WORK } from '../../../src/features/wakes/kinds.ts';
import { systemRuntime } from '../../../src/features.ts';
import { operation } from '../../../src/kernel/api/operation.ts';
import { callAsOwner } from '../../../src/kernel/api/owner-call.ts';
import { RESTRAINTS } from '../../../src/kernel/api/restraint.ts';
import { Home } from '../../../src/kernel/home/home.ts';
import { AFTER_TRANSACTION } from '../../../src/kernel/home/transaction.ts';
import { wake } from '../../../src/kernel/wake/wake.ts';
import { agent } from '../../support/world.ts';

const fail = () => {
  throw new Error('out of order');
};

/** A home with these features ahead of the usual ones, whose wakes write one file. */
async function homeWith(...features) {
  const world = await agent();
  world.script('mkdir -p creations; echo done > creations/work.md');
  const runtime = { ...systemRuntime, env: world.env, features: [...features, ...systemRuntime.features] };
  const home = Home.find(world.home, runtime);
  const context = { home, signal: new AbortController().signal, said: [], watch() {} };
  context.say = (line) => context.said.push(line);
  return { world, home, context, wakeIt: () => wake(home, { kind: WORK, purpose: 'owner', cause: 'a test' }) };
}

describe('a feature that throws in a hook', () => {
  test.each(['rebuildIndexes', 'onStart', 'onLanding'])('%s is reported, and stops no other', async (hook) => {
    let calls = 0;
    const { world, context, wakeIt } = await homeWith(
      { name: 'broken', hooks: { [hook]: fail } },
      { name: 'next', hooks: { [hook]: () => void calls++ } },
    );
    const { outcome, landed } = await wakeIt();
    expect(outcome).toBe('done');
    expect(world.read('creations/work.md')).toBe('done\n');
    expect(calls).toBeGreaterThan(0);
    expect(landed.end.troubles).toEqual([expect.stringMatching(/^The feature "broken" failed while .*: out of order/)]);
    expect((await callAsOwner(context, 'status')).text).toContain('The feature "broken" failed');
  });

  test('afterLanding is reported, and stops no other', async () => {
    const { wakeIt } = await homeWith(
      { name: 'broken', hooks: { afterLanding: { isDue: fail, run: fail } } },
      { name: 'next', hooks: { afterLanding: { isDue: () => false, run: async () => ['The next one ran.'] } } },
    );
    const { reports } = await wakeIt();
    expect(reports).toEqual([expect.stringContaining('The feature "broken" failed'), 'The next one ran.']);
  });

  test('leaves none of its writes in the commit, and those of the others stay', async () => {
    const writing = (name, then) => ({
      name,
      hooks: {
        onLanding(tx) {
          tx.write(`creations/${name}.md`, 'written\n');
          then?.();
        },
      },
    });
    const { world, wakeIt } = await homeWith(writing('before'), writing('broken', fail), writing('after'));
    await wakeIt();
    expect(world.git('ls-files', 'creations').split('\n')).toEqual([
      'creations/after.md',
      'creations/before.md',
      'creations/work.md',
    ]);
  });

  test("in landing a wake's request does not keep the wake from landing", async () => {
    const ring = operation({
      name: 'ring',
      summary: 'Ring.',
      parameters: {},
      wake: ({ store }) => store('once') ?? { data: null, text: 'Stored.' },
      land: fail,
    });
    const { world, wakeIt } = await homeWith({ name: 'broken', operations: [ring] });
    const request = `require('net').connect(process.env.SELFSAME_SOCKET).end('{"operation":"ring"}').resume()`;
    world.place('ring.cjs', request);
    world.script(`node ${world.root}/ring.cjs; selfsame letter 'All is well.'`);
    const { landed } = await wakeIt();
    expect(landed.end.summary).toBe('All is well.');
    expect(landed.end.troubles).toEqual([expect.stringContaining('failed while carrying out `ring`')]);
  });
});

describe('a guard that throws holds the work', () => {
  test.each([
    ['a rule', { rules: [fail] }],
    ['a restraint', { provides: [RESTRAINTS.provide(fail)] }],
  ])('%s', async (_, declared) => {
    const { world, wakeIt } = await homeWith({ name: 'broken', ...declared });
    const { landed } = await wakeIt();
    expect(world.has('creations/work.md')).toBe(false);
    expect(landed.end.held).toEqual([
      expect.objectContaining({ reason: expect.stringContaining('the feature "broken" could not check') }),
    ]);
  });
});

test("a wake's files are held, and cannot be applied, while a feature cannot record where they came from", async () => {
  let isBroken = true;
  const told = [];
  const { world, context, wakeIt } = await homeWith(
    { name: 'broken', hooks: { onFilesLanded: () => isBroken && fail() } },
    { name: 'next', hooks: { onFilesLanded: ({ landed }) => void told.push(landed) } },
  );
  const { landed } = await wakeIt();
  expect(world.has('creations/work.md')).toBe(false);
  expect(told).toEqual([[]]);
  expect(landed.end.troubles).toEqual([expect.stringContaining('The feature "broken" failed')]);

  const apply = () => callAsOwner(context, 'held apply', { id: landed.end.held[0].id });
  await expect(apply()).rejects.toThrow(/Nothing was applied.*out of order/);
  isBroken = false;
  await apply();
  expect(world.read('creations/work.md')).toBe('done\n');
});

test('a status card or a schedule that throws is a problem in status, and the rest is shown', async () => {
  const schedule = { triggers: fail, appointments: fail, jobs: fail };
  const { home, context } = await homeWith({ name: 'broken', status: fail, schedule });
  await callAsOwner(context, 'send', { text: 'Hello' });
  const { data } = await callAsOwner(context, 'status');
  expect(data.inbox).toBe(1);
  expect(data.nextWakeCause).toMatch(/message .* arrived/);
  expect(data.problems.filter((text) => text.startsWith('The feature "broken" failed'))).toHaveLength(4);
  expect((await currentConditions(home)).map(({ key }) => key)).toContain('feature');
});

test('a scheduled job that throws keeps no other from its turn', async () => {
  let hasRun = false;
  const job = (run) => ({ jobs: () => [{ at: 0, isUrgent: true, run }] });
  const run = async () => {
    hasRun = true;
    return true;
  };
  const { home, context } = await homeWith(
    { name: 'broken', schedule: job(fail) },
    { name: 'next', schedule: job(run) },
  );
  expect(await doOneOf(readAgenda(home, false).due, context)).toBe(true);
  expect(hasRun).toBe(true);
  expect(context.said).toEqual([expect.stringContaining('out of order')]);
});

test("an owner's command says that a feature failed after its commit, and the commit stands", async () => {
  const { world, context } = await homeWith({ name: 'broken', provides: [AFTER_TRANSACTION.provide(fail)] });
  const { warnings } = await callAsOwner(context, 'directive add', { text: 'Keep the tests green.' });
  expect(warnings).toEqual([expect.stringContaining('The feature "broken" failed')]);
  expect(world.read('directives/OD-001.md')).toContain('Keep the tests green.');
});
