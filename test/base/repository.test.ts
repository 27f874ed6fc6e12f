import { mkdirSync, utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Repository } from '../../src/base/git/repository.ts';
import { realSystem } from '../../src/base/system/system.ts';
import { agent } from '../support/world.ts';

test("packing removes a draft that a killed commit left, and spares a running commit's", async () => {
  const world = await agent();
  for (const name of ['draft-left', 'draft-running']) mkdirSync(world.path(`.git/selfsame/${name}`));
  utimesSync(world.path('.git/selfsame/draft-left'), 0, 0);
  await new Repository(world.home, { ...realSystem, env: world.env }).pack();
  expect(world.has('.git/selfsame/draft-left')).toBe(false);
  expect(world.has('.git/selfsame/draft-running')).toBe(true);
});
