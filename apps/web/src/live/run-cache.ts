import type { Heartbeat, RunSummary } from '@countersign/shared';

/** A heartbeat with the time it was made by this browser's clock, which may differ from the server's. */
export type ReceivedHeartbeat = Heartbeat & { madeAt: number };

/** What the page knows of each run that it has loaded or heard of: its summary, and the latest heartbeat of each of its live steps. */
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
    runs.set(run.id, run);
    const live = heartbeats.get(run.id)?.filter(({ stepId }) => run.liveSteps.includes(stepId)) ?? [];
    if (live.length > 0) heartbeats.set(run.id, live);
    else heartbeats.delete(run.id);
  }
  return { runs, heartbeats };
}

function isNewer(runs: RunCache['runs'], run: RunSummary): boolean {
  return run.version > (runs.get(run.id)?.version ?? -1);
}

export function withHeartbeats(cache: RunCache, arrived: readonly Heartbeat[], receivedAt: number): RunCache {
  if (arrived.length === 0) return cache;
  const heartbeats = new Map(cache.heartbeats);
  for (const heartbeat of arrived) {
    const others = heartbeats.get(heartbeat.runId)?.filter((known) => known.stepId !== heartbeat.stepId) ?? [];
    heartbeats.set(heartbeat.runId, [...others, { ...heartbeat, madeAt: receivedAt - heartbeat.ageMs }]);
  }
  return { ...cache, heartbeats };
}

export function withoutRuns(cache: RunCache, shouldRemove: (run: RunSummary) => boolean): RunCache {
  const kept = [...cache.runs].filter(([, run]) => !shouldRemove(run));
  return kept.length === cache.runs.size ? cache : { ...cache, runs: new Map(kept) };
}
