import { type Command, changesOf, type Decision, decide } from '../decision/decide.ts';
import type { RunChange } from '../decision/draft.ts';
import type { RunEvent } from '../model/events.ts';
import { holdReasons } from '../model/position.ts';
import type { RunRecord } from '../model/run.ts';
import { concernsMergeQueue } from '../model/status.ts';
import type { SharedEvent } from '../model/streams.ts';
import { aroundQueueOf, withoutThoseFarBack } from './merge-line.ts';
import { SlotOffers } from './slot-offers.ts';
import type { Snapshot } from './snapshot.ts';
import { worldOf } from './world.ts';

/** A run that is rejected or sent back may keep its state until its live steps have ended. */
const CONCERNS_DEPENDANTS: RunEvent['type'][] = [
  'state_change',
  'control_changed',
  'archive_changed',
  'revision_requested',
  'run_reconfigured',
  'flagged_work_noted',
];

const CONCERNS_PULL_REQUESTS: RunEvent['type'][] = ['state_change', 'pull_request_read'];

const AWAITED_BY_NO_RUN: SharedEvent['event']['type'][] = [
  'batch_rest',
  'machine_action',
  'lesson_proposed',
  'lesson_decision',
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
  /** When the next cooldown ends, after which a run that declined a slot may take it. */
  private cooldownEnd = Infinity;

  constructor(private readonly offers = new SlotOffers()) {}

  /** One that would give the same turns from here on, and leaves this one as it is. */
  copy(): Scheduler {
    const copy = new Scheduler(new SlotOffers(this.offers));
    copy.cooldownEnd = this.cooldownEnd;
    return copy;
  }

  /** For a change that any run may be waiting for, such as new settings or an agent's reset. */
  wakeAll(snapshot: Snapshot): void {
    this.wake(withoutThoseFarBack(snapshot, snapshot.active.list('all')));
    this.offers.forgetAll();
  }

  wakeDue({ active, now }: Snapshot): void {
    this.wake(active.dueAt(now));
  }

  /** Wakes the runs that may be waiting for these facts. `snapshot` already holds them. */
  noteSharedEvents(snapshot: Snapshot, events: SharedEvent[]): void {
    const facts = events.filter(({ event }) => !AWAITED_BY_NO_RUN.includes(event.type));
    const batches = new Set(facts.flatMap(({ stream, key }) => (stream === 'batch' ? key : [])));
    if (facts.some(({ stream }) => stream !== 'batch')) this.wakeAll(snapshot);
    else if (batches.size > 0)
      this.wake(snapshot.active.list('all').filter(({ request }) => batches.has(request.batch ?? '')));
  }

  /** Wakes the runs that may be waiting for what this decision did. `snapshot` already holds it. */
  noteDecision(snapshot: Snapshot, decision: Decision): void {
    this.noteSharedEvents(snapshot, decision.sharedEvents);
    this.wake(decision.told.map(({ run }) => run));
    for (const change of [decision, ...decision.told]) this.noteChange(snapshot, change);
  }

  private noteChange(snapshot: Snapshot, change: RunChange): void {
    const { before, run, events } = change;
    if ([before, run].some(concernsMergeQueue) && events.some(({ type }) => type !== 'flow_moved'))
      this.wake(withoutThoseFarBack(snapshot, aroundQueueOf(snapshot, run)).filter(({ id }) => id !== run.id));
    if (before.forge.pullRequest?.state === 'open' && events.some(({ type }) => CONCERNS_PULL_REQUESTS.includes(type)))
      this.wake(
        snapshot.active.list('withOpenPullRequest').filter((other) => other.id !== run.id && mayAwaitTurn(other)),
      );
    // The agent is free for a run that keeps its slot while one of its seats waits.
    if (events.some(({ type }) => type === 'step_finished')) this.wake(snapshot.working.filter(waitsForAnother));
    if (events.some(({ type }) => CONCERNS_DEPENDANTS.includes(type))) this.wake(dependingOn(snapshot, run));
    this.offers.noteChange(change);
  }

  /** Null once every run has done all that it can for now. */
  nextTurn(snapshot: Snapshot): Turn | null {
    const [woken] = this.woken;
    if (woken !== undefined) {
      this.woken.delete(woken);
      return { runId: woken, command: { type: 'look_again' } };
    }
    if (snapshot.now >= this.cooldownEnd) this.offers.forgetAll();
    this.cooldownEnd = nextCooldownEnd(snapshot);
    const runId = this.offers.next(snapshot);
    return runId === null ? null : { runId, command: { type: 'offer_slot' } };
  }

  private wake(runs: RunRecord[]): void {
    for (const { id } of runs) {
      this.woken.add(id);
      this.offers.forget(id);
    }
  }
}

/** The decision that a turn leads to, or null if the run has nothing to do. Only then is a long task read again. */
export function takeTurn(snapshot: Snapshot, { runId, command }: Turn): Decision | null {
  const abridged = snapshot.abridged(runId);
  let usedAbridged = abridged.isAbridged === true;
  function other(id: string): RunRecord {
    const run = snapshot.abridged(id);
    usedAbridged ||= run.isAbridged === true;
    return run;
  }
  const decision = decide(abridged, command, { ...worldOf(snapshot, abridged, command), run: other });
  if (changesOf(decision).length + decision.sharedEvents.length === 0) return null;
  if (!usedAbridged) return decision;
  const run = snapshot.run(runId);
  return decide(run, command, worldOf(snapshot, run, command));
}

/** The runs that come after this one, and those that hold its work through them. */
export function dependingOn(snapshot: Snapshot, run: RunRecord): RunRecord[] {
  const ids = new Set(snapshot.dependantsOf(run.id));
  for (const id of ids)
    if (snapshot.abridged(id).merge.included.length > 0) for (const later of snapshot.dependantsOf(id)) ids.add(later);
  return [...ids].map(snapshot.abridged);
}

const mayAwaitTurn = ({ merge, forge }: RunRecord): boolean =>
  merge.requested !== null && Boolean(forge.pullRequest?.conflictsWith);

const waitsForAnother = (run: RunRecord): boolean =>
  holdReasons(run.flow.position).some(({ state }) => state === 'queued');

function nextCooldownEnd({ shared, now }: Snapshot): number {
  const cooldowns = [...shared.agent.values()].map(({ until }) => (until === null ? 0 : Date.parse(until)));
  return Math.min(...cooldowns.filter((end) => end > now));
}

/** When time alone will next change something: a run's wait is over, or an agent's cooldown. */
export const nextWakeTime = (snapshot: Snapshot): number =>
  Math.min(snapshot.active.nextWakeTime(), nextCooldownEnd(snapshot));
