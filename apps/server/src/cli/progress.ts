import { type Heartbeat, type LiveEvent, RESTING_STATES, type Run, type RunState } from '@countersign/shared';
import { formatSpan, formatUsd, heartbeatWarning, plural, STAGE_LABELS } from '@countersign/shared/wording';
import type { Api } from './client.ts';
import { type Cli, EXIT } from './context.ts';
import { watch } from './live.ts';
import { printEvent } from './text/run.ts';

const EXIT_BY_STATE: Partial<Record<RunState, number>> = {
  needs_operator: EXIT.needsOperator,
  stopped: EXIT.ended,
  rejected: EXIT.ended,
};

/** Only an operator ends the wait for a batch's limit, so to someone who waits it is a question. */
const outcomeOf = ({ state, reason }: Pick<Run, 'state' | 'reason'>): RunState =>
  reason === 'batch_budget' ? 'needs_operator' : state;

export const isResting = (run: Pick<Run, 'state' | 'reason'>): boolean => RESTING_STATES.includes(outcomeOf(run));

/** Of several runs, the worst outcome counts. */
export const exitCodeFor = (runs: Run[]): number =>
  Math.max(EXIT.done, ...runs.map((run) => EXIT_BY_STATE[outcomeOf(run)] ?? EXIT.done));

function progressText(beat: Heartbeat): string {
  const { stage, agent, elapsedMs, turns, costUsd } = beat;
  const doing = heartbeatWarning(beat, 0) ?? beat.lastTool;
  const work = agent
    ? [plural(turns, 'turn'), costUsd === null ? null : formatUsd(costUsd), doing]
    : [heartbeatWarning(beat, 0)];
  return [STAGE_LABELS[stage], agent, formatSpan(elapsedMs), ...work].filter(Boolean).join(' · ');
}

/** Whether the run is at rest, or waits for another of `runs` that cannot go on without a person either. */
function cannotGoOn(run: Run, runs: Map<string, Run>): boolean {
  if (isResting(run)) return true;
  const blocks = (other: Run | undefined): boolean =>
    other !== undefined && other.state !== 'ready' && other.state !== 'merged' && cannotGoOn(other, runs);
  const failed = (id: string): boolean => EXIT_BY_STATE[runs.get(id)?.state ?? 'running'] === EXIT.ended;
  return run.reason === 'dependency' && !run.after.some(failed) && run.after.some((id) => blocks(runs.get(id)));
}

/** Shows the runs' events after `afterSeq` as they happen, and gives the runs once none can go on by itself. */
export async function waitForRest(cli: Cli, submitted: Run[], afterSeq: number): Promise<Run[]> {
  const runs = new Map(submitted.map((run) => [run.id, run]));
  const shownUpTo = new Map<string, number>();
  const show = (event: LiveEvent): void => {
    const prefix = runs.size > 1 ? `${event.runId}  ` : '';
    if (event.type === 'heartbeat') cli.err.status(`${prefix}${progressText(event)}`);
    if (!('seq' in event) || event.seq <= (shownUpTo.get(event.runId ?? '') ?? afterSeq)) return;
    shownUpTo.set(event.runId ?? '', event.seq);
    printEvent(cli.err, event, prefix);
  };
  const stale = new Set(runs.keys());
  const check = async (api: Api): Promise<Run[] | undefined> => {
    for (const id of [...stale]) {
      stale.delete(id);
      const run = await api.runs.get.query({ id }).catch((error: unknown) => {
        stale.add(id);
        throw error;
      });
      runs.set(id, run);
    }
    if (stale.size > 0 || ![...runs.values()].every((run) => cannotGoOn(run, runs))) return undefined;
    // The run's state can arrive before the events that led to it, so show any that are still missing.
    for (const id of runs.keys()) (await api.runs.events.query({ id })).events.forEach(show);
    return [...runs.values()];
  };
  const onEvents = (events: LiveEvent[]): boolean => {
    for (const event of events) {
      if (event.runId === null || !runs.has(event.runId)) continue;
      show(event);
      if (event.type === 'state_change') stale.add(event.runId);
    }
    return stale.size > 0;
  };
  const rested = await watch(cli, { runId: runs.size > 1 ? undefined : submitted[0]?.id, afterSeq, onEvents, check });
  cli.err.clearStatus();
  return rested;
}
