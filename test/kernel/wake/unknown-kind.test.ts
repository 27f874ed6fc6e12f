import { expect, test } from 'vitest';
import { systemRuntime } from '../../../src/features.ts';
import { kindNamed, operationsOf } from '../../../src/kernel/api/declared-kinds.ts';
import { isOffered } from '../../../src/kernel/api/kind.ts';
import { agent } from '../../support/world.ts';

const home = { runtime: systemRuntime };

test('a kind that is not known has no tool', () => {
  const toolsOf = (kind) => operationsOf(kind, home).filter((operation) => isOffered(kind, operation));
  expect(toolsOf(kindNamed(home, 'work')).map(({ name }) => name)).toContain('spend');
  expect(toolsOf(kindNamed(home, 'wrok'))).toEqual([]);
});

test('an open wake of such a kind is recovered and charged, and its files wait for the owner', async () => {
  const world = await agent();
  world.script('echo x > note.md; echo "1. Obey" > principles.md; pause working');
  const runner = world.start(['wake']);
  await world.paused('working');
  runner.kill('SIGKILL');
  await runner.done;
  const [{ id }] = world.schedule().open;
  const ledger = world.git('ls-files', 'ledger/2*.jsonl');
  for (const path of ['ledger/schedule.json', ledger])
    world.write(path, world.read(path).replace(/("kind": ?)"work"/, '$1"oracle"'));

  expect(await world.wake('')).toMatchObject({ outcome: 'done', recovered: [id] });
  const rows = world.read(ledger).trim().split('\n').map(JSON.parse);
  const end = rows.find((row) => row.id === id && row.event === 'end');
  expect(end.charged.wakes).toBe(1);
  expect(end.held.map(({ id, path }) => `${id[0]} ${path}`)).toEqual(['H note.md', 'H principles.md']);
  expect(world.has('note.md')).toBe(false);
  expect(await world.ok('show', id)).toContain('oracle');
});
