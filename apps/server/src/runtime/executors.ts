import type { Executor } from '../execution/executor.ts';
import type { Fleet } from '../execution/fleet/fleet.ts';
import { type LocalExecutorOptions, openLocalExecutor } from '../execution/local/executor.ts';
import type { Database } from '../store/database.ts';
import type { WriteQueue } from '../store/write-queue.ts';
import type { Machine } from './machine.ts';

/** The fleet if there is one in the settings. Without, none of its code is loaded. */
export async function openExecutor(
  machine: Machine,
  options: LocalExecutorOptions & { database: Database; writes: WriteQueue },
): Promise<{ executor: Executor; fleet: Fleet | null }> {
  const settings = machine.settings.fleet;
  if (!settings) return { executor: await openLocalExecutor(options), fleet: null };
  const { openFleetExecutor } = await import('../execution/fleet/control/executor.ts');
  const fleet = await openFleetExecutor({ ...options, settings, agents: () => machine.settings.agents });
  return { executor: fleet, fleet };
}
