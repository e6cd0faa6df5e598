import { afterAll, test as base, beforeAll } from 'vitest';
import { type Config, World } from './world.ts';

export type { AgentCall } from './agent-call.ts';
export { isRunning } from './processes.ts';
export { writeFiles } from './repository.ts';
export type { Script } from './stage.ts';
export type { TestRun } from './test-run.ts';
export { latch, never, until } from './until.ts';
export { ADMIN_TOKEN, type Config, World } from './world.ts';

/** Gives each test a `world` of its own, not yet started, and shows its server's output if the test fails. */
export const test = base.extend<{ world: World }>({
  world: async ({ task }, use) => {
    const world = await new World().open();
    await use(world);
    if (task.result?.state === 'fail') console.error(`The server said:\n${world.server.output}`);
    await world.close();
  },
});

/** One started world for a whole file or suite. Its tests may run at once, if they leave the agents' health alone. */
export function sharedWorld(config: Config = {}): World {
  const world = new World();
  beforeAll(async () => {
    await world.open();
    await world.start({ concurrency: 16, ...config });
  });
  afterAll(() => world.close());
  return world;
}

/** Such as `['spec approve', 'quality approve']`, for comparing some fields of many rows at a glance. */
export function fields<Row>(rows: Row[], ...keys: (keyof Row)[]): string[] {
  return rows.map((row) => keys.map((key) => String(row[key])).join(' '));
}
