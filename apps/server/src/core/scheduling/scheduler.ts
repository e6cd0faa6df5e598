import type { Command, Decision } from '../decision/decide.ts';
import type { RunChange } from '../decision/draft.ts';
import type { RunEvent } from '../model/events.ts';
import { holdReasons } from '../model/position.ts';
import type { RunRecord } from '../model/run.ts';
import { concernsMergeQueue, wakeTime } from '../model/status.ts';
import { aroundMergeQueue } from '../policy/merge-order.ts';
import { hasFreeSlot, isQueued, nextInLine } from './slots.ts';
import type { Snapshot } from './snapshot.ts';

/** A run that is rejected or sent back may keep its state until its live steps have ended. */
const CONCERNS_DEPENDANTS: RunEvent['type'][] = [
  'state_change',
  'control_changed',
  'revision_requested',
  'run_reconfigured',
  'flagged_work_noted',
];

export interface Turn {
  runId: string;
  command: Extract<Command, { type: 'look_again' | 'offer_slot' }>;
}

/**
 * Says which run decides next when something outside it has changed. Tell it what happened, then take turns until it
 * has none left. It remembers nothing that a restart needs.
 */
export class Scheduler {
  private readonly woken = new Set<string>();
  /** Queued runs that were offered a slot, and have had no reason to answer differently since. */
  private readonly offered = new Set<string>();
  /** For each repository, the number of the last slot that it was given. */
  private readonly lastServed = new Map<string, number>();
  private slotsGiven = 0;

  /** One that would give the same turns from here on, and leaves this one as it is. */
  copy(): Scheduler {
    const copy = new Scheduler();
    for (const [repoId, slot] of this.lastServed) copy.lastServed.set(repoId, slot);
    copy.slotsGiven = this.slotsGiven;
    return copy;
  }

  /** For a change that any run may be waiting for, such as new settings or an agent's reset. */
  wakeAll({ active }: Snapshot): void {
    this.wake(active);
  }

  wakeDue({ active, now }: Snapshot): void {
    this.wake(active.filter((run) => (wakeTime(run) ?? Infinity) <= now));
  }

  /** Wakes the runs that may be waiting for what this decision did. `snapshot` already holds it. */
  noteDecision(snapshot: Snapshot, decision: Decision): void {
    if (decision.sharedEvents.length > 0) this.wakeAll(snapshot);
    this.wake(decision.told.map(({ run }) => run));
    for (const change of [decision, ...decision.told]) this.noteChange(snapshot, change);
  }

  private noteChange(snapshot: Snapshot, { before, run, events }: RunChange): void {
    if ([before, run].some(concernsMergeQueue) && events.some(({ type }) => type !== 'flow_moved'))
      this.wake(aroundMergeQueue(snapshot.active, run).filter(({ id }) => id !== run.id));
    // The agent is free for a run that keeps its slot while one of its seats waits.
    if (events.some(({ type }) => type === 'step_finished')) this.wake(snapshot.working.filter(waitsForAnother));
    if (events.some(({ type }) => CONCERNS_DEPENDANTS.includes(type))) this.wake(dependingOn(snapshot, run));
    const change = events.findLast((event) => event.type === 'state_change');
    if (!change) return;
    if (change.to === 'running') this.lastServed.set(run.repoId, ++this.slotsGiven);
    // A run that stops may be what the others were waiting for.
    else this.offered.clear();
  }

  /** Null once every run has done all that it can for now. */
  nextTurn(snapshot: Snapshot): Turn | null {
    const [woken] = this.woken;
    if (woken !== undefined) {
      this.woken.delete(woken);
      return { runId: woken, command: { type: 'look_again' } };
    }
    const waiting = hasFreeSlot(snapshot)
      ? snapshot.active.filter((run) => isQueued(run) && !this.offered.has(run.id))
      : [];
    const next = nextInLine(waiting, snapshot.working, this.lastServed);
    if (next) this.offered.add(next.id);
    else this.offered.clear();
    return next ? { runId: next.id, command: { type: 'offer_slot' } } : null;
  }

  private wake(runs: RunRecord[]): void {
    for (const { id } of runs) {
      this.woken.add(id);
      this.offered.delete(id);
    }
  }
}

/** The runs that come after this one, and those that hold its work through them. */
export function dependingOn(snapshot: Snapshot, run: RunRecord): RunRecord[] {
  const ids = new Set(snapshot.dependantsOf(run.id));
  for (const id of ids)
    if (snapshot.run(id).merge.included.length > 0) for (const later of snapshot.dependantsOf(id)) ids.add(later);
  return [...ids].map(snapshot.run);
}

const waitsForAnother = (run: RunRecord): boolean =>
  holdReasons(run.flow.position).some(({ state }) => state === 'queued');

/** When time alone will next change something: a run's wait is over, or an agent's cooldown. */
export function nextWakeTime({ active, shared, now }: Snapshot): number {
  const cooldowns = [...shared.agent.values()].map(({ until }) => (until === null ? 0 : Date.parse(until)));
  const times = [...active.flatMap((run) => wakeTime(run) ?? []), ...cooldowns.filter((end) => end > now)];
  return times.reduce((soonest, time) => Math.min(soonest, time), Infinity);
}
