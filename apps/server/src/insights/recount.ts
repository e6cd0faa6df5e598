import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { RunRecord } from '../core/model/run.ts';
import type { Store } from '../store/store.ts';

const RUNS_AT_ONCE = 10;
const PAUSE_MS = 5;

/** Counts older runs from the log, a few at a time, so that an upgrade holds up neither the start nor any request. */
export async function recount(store: Store, log: Logger, signal: AbortSignal): Promise<void> {
  const load = (runId: string): RunRecord | null => {
    try {
      return store.load(runId);
    } catch (error) {
      log.error({ err: error, runId }, 'A run could not be loaded, and is left out of the insights');
      return null;
    }
  };
  try {
    while (!signal.aborted && store.tallies.backlog() > 0) {
      store.tallies.workOff(RUNS_AT_ONCE, (runId) => {
        const run = load(runId);
        if (run) store.tallies.count(run);
      });
      await sleep(PAUSE_MS);
    }
  } catch (error) {
    log.error({ err: error }, 'Older runs could not be counted for the insights; the next start goes on from here');
  }
}
