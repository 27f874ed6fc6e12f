import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const SWEEP = join(import.meta.dirname, '../../scripts/sweep.ts');

test('a full disk gives clear errors and loses nothing, and all is well once there is room', () => {
  const { status, stdout, stderr } = spawnSync(process.execPath, [SWEEP, '--kills=0', '--fills=12', '--seed=1'], {
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
  });
  expect(status, stdout + stderr).toBe(0);
  for (const name of ['wake', 'night']) expect(stdout).toMatch(new RegExp(`Commands that failed: [^.]*${name} \\d`));
}, 300_000);
