import { afterAll, beforeAll } from 'vitest';
import { test as withWorld } from '../support/index.ts';
import { Crew } from './crew.ts';
import { Temporal } from './temporal.ts';

/** One for the whole file. */
export function sharedTemporal() {
  const temporal = new Temporal();
  beforeAll(() => temporal.start());
  afterAll(() => temporal.stop());
  return temporal;
}

export const crewFixture =
  (temporal: Temporal) =>
  async ({ world, task }, use) => {
    const crew = new Crew(world, temporal);
    await use(crew);
    if (task.result?.state === 'fail')
      for (const { name, output } of crew.workers) console.error(`${name} said:\n${output}`);
    await crew.close();
  };

export const testOn = (temporal: Temporal) => withWorld.extend<{ crew: Crew }>({ crew: crewFixture(temporal) });
