import { defineConfig } from 'vitest/config';
import { SMALL_PROCESS } from './test/support/small-process.ts';

const patient = { testTimeout: 120_000, hookTimeout: 60_000, globalSetup: 'test/support/setup.ts' };

export default defineConfig({
  test: {
    // One more than two cores, since many tests spend their time waiting for a daemon.
    maxWorkers: 3,
    projects: [
      {
        test: {
          ...patient,
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: ['test/real/**'],
          // A worker keeps its modules and its warm processes from one file to the next.
          isolate: false,
          execArgv: SMALL_PROCESS.flags,
          env: { ...SMALL_PROCESS.env, WARM_COMMANDS: process.env.WARM_COMMANDS ?? 'on' },
        },
      },
      { test: { ...patient, name: 'real', include: ['test/real/*.test.ts'] } },
    ],
  },
});
