import { describe, expect, test } from 'vitest';
import { WORK } from '../../../src/features/wakes/kinds.ts';
import { systemRuntime } from '../../../src/features.ts';
import { withFeature } from '../../../src/kernel/api/feature.ts';
import { Home } from '../../../src/kernel/home/home.ts';
import { transact } from '../../../src/kernel/home/transaction.ts';
import { handOverVariables } from '../../../src/kernel/secrets/variables.ts';
import { parseSettings } from '../../../src/kernel/settings/parse.ts';
import { schemaOf } from '../../../src/kernel/settings/schema.ts';
import { setting } from '../../../src/kernel/settings/table.ts';
import { flag } from '../../../src/kernel/settings/types.ts';
import { wake } from '../../../src/kernel/wake/wake.ts';
import { agent } from '../../support/world.ts';

describe('declared settings', () => {
  const schemaWith = (more) => schemaOf(withFeature(systemRuntime, { name: 'new', ...more }));
  const withKey = (key) => schemaWith({ settings: { table: { [key]: setting(flag, true, 'A flag.') } } });

  test('belong to one feature each', () => {
    expect(() => withKey('tasks.lease')).toThrow('Both "tasks" and "new" declare the setting `tasks.lease`.');
    expect(() => withKey('tasks')).toThrow('lie one inside the other');
  });

  test('are listed with their group', () => {
    const { keys } = withKey('tasks.new');
    expect(keys[keys.indexOf('tasks.new') - 1]).toBe('tasks.keep');
  });

  test('may name any declared kind of wake', () => {
    const problems = (schema) => parseSettings(schema, 'format: 1\nkinds: {survey: {usd: 1}}').problems;
    expect(problems(schemaWith({ kinds: [{ name: 'survey' }] }))).toEqual([]);
    expect(problems(schemaWith({}))).toMatchObject([{ text: expect.stringContaining('not a kind of wake') }]);
  });
});

describe('declared secrets', () => {
  async function homeWith(secrets, env = {}) {
    const world = await agent();
    const runtime = withFeature({ ...systemRuntime, env: { ...world.env, ...env } }, { name: 'new', secrets });
    return { world, home: Home.find(world.home, runtime) };
  }

  test('are redacted, and one that only the runtime may hold is handed over under no name', async () => {
    const { home } = await homeWith(
      { runtimeOnly: ['MINE'], values: () => [['kept-value-123', 'the new key']] },
      { MINE: 'only-mine-123', ALIAS: 'only-mine-123', OTHER: 'shared-123' },
    );
    expect(handOverVariables(home, ['MINE', 'ALIAS', 'OTHER'])).toEqual({ OTHER: 'shared-123' });
    expect(home.secrets().redact('kept-value-123 only-mine-123')).not.toContain('123');
  });

  test.each(['variables', 'values'])('stop every commit and wake if `%s` throws', async (member) => {
    const { world, home } = await homeWith({
      [member]() {
        throw new Error('kept-value-123');
      },
    });
    const before = world.git('rev-parse', 'HEAD');
    const refusal = 'The feature "new" could not list its secrets (Error).';
    await expect(transact(home, (tx) => tx.commit('Try', 'owner', { evenIfEmpty: true }))).rejects.toThrow(refusal);
    expect(await wake(home, { kind: WORK, purpose: 'owner', cause: 'a test' })).toMatchObject({
      outcome: 'refused',
      reason: expect.stringContaining(refusal),
    });
    expect(world.git('rev-parse', 'HEAD')).toBe(before);
  });
});
