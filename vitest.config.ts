import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const project = (name: string, include: string[], testTimeout: number) => ({
  test: { name, include, testTimeout, hookTimeout: testTimeout },
});

export default defineConfig({
  test: {
    // Most tests wait on other processes, so there is room for more workers than cores.
    maxWorkers: Math.min(8, availableParallelism() + 1),
    projects: [
      project('unit', ['{apps,packages}/*/src/**/*.test.{ts,tsx}'], 30_000),
      project('simulation', ['test/simulation/**/*.test.ts'], 1_800_000),
      project('scenarios', ['test/scenarios/**/*.test.ts'], 180_000),
      project('recovery', ['test/{recovery,upgrades}/*.test.ts'], 180_000),
      project('browser', ['test/browser/**/*.test.ts'], 120_000),
      project('fleet', ['test/fleet/*.test.ts'], 180_000),
      project('agents', ['test/agents/*.test.ts'], 120_000),
    ],
  },
});
