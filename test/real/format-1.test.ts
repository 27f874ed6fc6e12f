// The part of test/format-1.test.ts that needs the sandbox.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { unpackAccount } from '../fixtures/format-1-account.ts';
import { World } from '../support/world.ts';

test("a wake in a vault that the first release wrote has that vault's brief, letter, notes and files", async () => {
  const world = unpackAccount(new World({ tools: ['tar', 'gzip', 'bwrap'], folder: 'user/adviser' }));
  const script = '{ cat; cat summary.md; selfsame search October; } > seen.txt';
  world.set({ 'engine.command': ['sh', '-ec', script] });
  await world.ok('wake', '--vault', 'acme');

  const [{ path }] = await world.json('vault', 'list');
  const seen = readFileSync(join(path, 'seen.txt'), 'utf8');
  for (const text of ['Summarise contract.txt.', 'The summary is written.', 'Forty quinces.'])
    expect(seen).toContain(text);
  expect(seen).toMatch(/order\.md:\d+.*due in October/s);
  world.expectSound();
});
