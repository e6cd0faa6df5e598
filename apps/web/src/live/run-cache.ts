import type { Heartbeat, RunSummary } from '@countersign/shared';

/** A heartbeat with the time it arrived by this browser's clock, which may differ from the server's. */
export type ReceivedHeartbeat = Heartbeat & { receivedAt: number };

/** All that the page knows of every run: its summary, and the latest heartbeat of each of its live steps. */
export interface RunCache {
  runs: ReadonlyMap<string, RunSummary>;
  heartbeats: ReadonlyMap<string, readonly ReceivedHeartbeat[]>;
}

export const EMPTY_RUN_CACHE: RunCache = { runs: new Map(), heartbeats: new Map() };

/** Adds summaries. Lists, live batches and answers to actions arrive in any order, so the highest version is kept. */
export function withRuns(cache: RunCache, arrived: readonly RunSummary[]): RunCache {
  if (!arrived.some((run) => isNewer(cache.runs, run))) return cache;
  const runs = new Map(cache.runs);
  const heartbeats = new Map(cache.heartbeats);
  for (const run of arrived) {
    if (!isNewer(runs, run)) continue;
    const before = runs.get(run.id);
    runs.set(run.id, run);
    // An ended call's cost is now in the run's usage, so its heartbeat would count it twice.
    if (before && endedAStep(before, run))
      heartbeats.set(run.id, heartbeats.get(run.id)?.filter((known) => known.at > run.updatedAt) ?? []);
  }
  return { runs, heartbeats };
}

function isNewer(runs: RunCache['runs'], run: RunSummary): boolean {
  return run.version > (runs.get(run.id)?.version ?? -1);
}

function endedAStep(before: RunSummary, after: RunSummary): boolean {
  return after.workingSince === null || after.stage !== before.stage || after.usage.calls !== before.usage.calls;
}

export function withHeartbeats(cache: RunCache, arrived: readonly Heartbeat[], receivedAt: number): RunCache {
  if (arrived.length === 0) return cache;
  const heartbeats = new Map(cache.heartbeats);
  for (const heartbeat of arrived) {
    const others = heartbeats.get(heartbeat.runId)?.filter((known) => known.stepId !== heartbeat.stepId) ?? [];
    heartbeats.set(heartbeat.runId, [...others, { ...heartbeat, receivedAt }]);
  }
  return { ...cache, heartbeats };
}

export function withoutRuns(cache: RunCache, shouldRemove: (run: RunSummary) => boolean): RunCache {
  return { ...cache, runs: new Map([...cache.runs].filter(([, run]) => !shouldRemove(run))) };
}
