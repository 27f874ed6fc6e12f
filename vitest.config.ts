import { defineConfig } from 'vitest/config';

const patient = { testTimeout: 120_000, hookTimeout: 60_000, globalSetup: 'test/support/setup.ts' };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { ...patient, name: 'main', include: ['test/*.test.ts'] } },
      { test: { ...patient, name: 'real', include: ['test/real/*.test.ts'] } },
    ],
  },
});
