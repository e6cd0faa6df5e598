import { afterAll, beforeAll } from 'vitest';
import { test as withWorld } from '../support/index.ts';
import { Temporal } from './temporal.ts';
import { TestFleet } from './test-fleet.ts';

/** One for the whole file. */
export function sharedTemporal() {
  const temporal = new Temporal();
  beforeAll(() => temporal.start());
  afterAll(() => temporal.stop());
  return temporal;
}

export const fleetFixture =
  (temporal: Temporal) =>
  async ({ world, task }, use) => {
    const fleet = new TestFleet(world, temporal);
    await use(fleet);
    if (task.result?.state === 'fail')
      for (const { name, output } of fleet.workers) console.error(`${name} said:\n${output}`);
    await fleet.close();
  };

export const testOn = (temporal: Temporal) => withWorld.extend<{ fleet: TestFleet }>({ fleet: fleetFixture(temporal) });
