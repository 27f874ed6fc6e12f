// The wall itself needs the sandbox, and is tested in test/real/vault.test.ts.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { agent } from '../support/world.ts';

test('a home with a vault does not wake without the sandbox, nor does a clone that takes over in that account', async () => {
  const world = await agent({ 'sandbox.mode': 'off' });
  const { path } = await world.json('vault', 'create', 'acme');
  for (const args of [[], ['--vault', 'acme']]) expect(await world.refused('wake', ...args)).toContain('has a vault');
  expect((await world.json('status')).problems.join()).toContain('has a vault');
  expect(await world.refused('wake', '--vault', 'acne')).toContain('acme');
  expect((await world.run(['vault', 'create', '../out'])).code).toBe(2);

  world.git('clone', '-q', '.', '../heir');
  expect(await world.ok('-C', '../heir', 'keeper', 'claim')).toContain('The vault acme has moved');
  expect(await world.refused('-C', '../heir', 'wake')).toContain('has a vault');
  const nuked = await world.json('-C', '../heir', 'vault', 'nuke', 'acme', '--yes');
  expect([nuked.removed, existsSync(nuked.path), existsSync(path)]).toEqual([['brief.md'], false, false]);
  await world.ok('-C', '../heir', 'wake');
});
