import type { Heartbeat, RunSummary } from '@countersign/shared';

/** A heartbeat with the time it arrived by this browser's clock, which may differ from the server's. */
export type Beat = Heartbeat & { receivedAt: number };

/** All that the page knows of every run: its summary, and the latest heartbeat of each of its live steps. */
export interface Board {
  runs: ReadonlyMap<string, RunSummary>;
  beats: ReadonlyMap<string, readonly Beat[]>;
}

export const EMPTY_BOARD: Board = { runs: new Map(), beats: new Map() };

/** Lists, live batches and answers to actions race each other; the highest version wins in any order. */
export function withRuns(board: Board, arrived: readonly RunSummary[]): Board {
  if (!arrived.some((run) => isNews(board.runs, run))) return board;
  const runs = new Map(board.runs);
  const beats = new Map(board.beats);
  for (const run of arrived) {
    if (!isNews(runs, run)) continue;
    const before = runs.get(run.id);
    runs.set(run.id, run);
    // An ended call's cost is now in the run's usage, so its heartbeat would count it twice.
    if (before && endedAStep(before, run))
      beats.set(run.id, beats.get(run.id)?.filter((beat) => beat.at > run.updatedAt) ?? []);
  }
  return { runs, beats };
}

function isNews(runs: Board['runs'], run: RunSummary): boolean {
  return run.version > (runs.get(run.id)?.version ?? -1);
}

function endedAStep(before: RunSummary, after: RunSummary): boolean {
  return after.workingSince === null || after.stage !== before.stage || after.usage.calls !== before.usage.calls;
}

export function withHeartbeats(board: Board, heartbeats: readonly Heartbeat[], receivedAt: number): Board {
  if (heartbeats.length === 0) return board;
  const beats = new Map(board.beats);
  for (const heartbeat of heartbeats) {
    const others = beats.get(heartbeat.runId)?.filter((beat) => beat.stepId !== heartbeat.stepId) ?? [];
    beats.set(heartbeat.runId, [...others, { ...heartbeat, receivedAt }]);
  }
  return { ...board, beats };
}

export function withoutRuns(board: Board, gone: (run: RunSummary) => boolean): Board {
  return { ...board, runs: new Map([...board.runs].filter(([, run]) => !gone(run))) };
}
