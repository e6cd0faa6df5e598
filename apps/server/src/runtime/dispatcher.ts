import type { Logger } from 'pino';
import { type Command, type Decision, decide, submit } from '../core/engine/decide.ts';
import type { Event, StampedEvent } from '../core/model/events.ts';
import type { RunRecord, Submission } from '../core/model/run.ts';
import { statusOf, wakeTime } from '../core/model/status.ts';
import { type Dependency, isoTime, type World } from '../core/model/world.ts';
import { reviewObstacle } from '../core/policy/merging.ts';
import { nextInLine, scopesOverlap } from '../core/policy/scheduling.ts';
import type { Store } from '../store/store.ts';
import { matches } from '../workspace/globs.ts';
import type { ActiveRuns } from './active-runs.ts';
import type { Notice } from './control-plane.ts';
import { digest } from './digest.ts';
import type { Machine } from './machine.ts';

/** Timers stand still while the machine sleeps, so none is trusted for longer than this. */
const LONGEST_NAP_MS = 15_000;
const LOOK_AGAIN: Command = { type: 'look_again' };

export interface Reactions {
  /** Carries out what the events order. Called after they are committed. */
  perform(run: RunRecord, events: StampedEvent[]): void;
  notify(notice: Notice): void;
}

/** The one write path: decide, commit, notify, act; and then give the runs that stand still their turn. */
export class Dispatcher {
  private draining = false;
  private timer: NodeJS.Timeout | undefined;
  private turns = 0;
  private readonly lastServed = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly machine: Machine,
    private readonly runs: ActiveRuns,
    private readonly reactions: Reactions,
    private readonly log: Logger,
  ) {}

  submit(submission: Submission, receipt?: string): void {
    const decision = submit(submission, this.world(submission, false));
    this.commit(decision, receipt);
    this.settle(decision.events);
  }

  dispatch(runId: string, command: Command, receipt?: string): void {
    const decision = decide(this.runs.get(runId), command, this.world(this.runs.get(runId), false, command));
    this.commit(decision, receipt);
    this.settle(decision.events);
  }

  changeMachine(event: Event): void {
    const events = [{ ...event, at: isoTime(Date.now()) }];
    const committed = this.store.commit({ run: null, events });
    this.machine.absorb(events);
    this.reactions.notify({ events: committed.events, runs: [] });
    this.reconsider();
  }

  /** Has every run that stands still look at the world again. */
  reconsider(): void {
    for (const run of this.runs.all()) this.lookAgain(run.id, false);
    this.settle([]);
  }

  /** From now on no step starts and no timer fires. */
  drain(): void {
    this.draining = true;
    clearTimeout(this.timer);
  }

  private commit({ run, events, fault }: Decision, receipt?: string): void {
    if (fault !== undefined) this.log.error({ err: fault, runId: run.id }, 'A run was parked after an internal error');
    if (events.length === 0) return;
    const committed = this.store.commit({ run, events, receipt });
    this.machine.absorb(events);
    this.runs.put(run);
    this.reactions.perform(run, events);
    this.reactions.notify({ events: committed.events, runs: committed.summary ? [committed.summary] : [] });
  }

  /** A run that cannot be stored now, on a full disk say, gets its turn again when the timer next fires. */
  private lookAgain(runId: string, hasTurn: boolean): void {
    try {
      const run = this.runs.get(runId);
      this.commit(decide(run, LOOK_AGAIN, this.world(run, hasTurn)));
    } catch (error) {
      this.log.error({ err: error, runId }, 'Could not advance a run');
    }
  }

  private settle(events: StampedEvent[]): void {
    if (this.draining) return;
    const healthChanged = events.some(({ type }) => type === 'agent_status');
    const stateChanged = events.some(({ type }) => type === 'state_change');
    for (const run of healthChanged || stateChanged ? this.runs.all() : []) {
      if (healthChanged || (run.after.length > 0 && run.steps.length === 0)) this.lookAgain(run.id, false);
    }
    this.fillSlots();
    this.setTimer();
  }

  private fillSlots(): void {
    const hasRoom = (): boolean =>
      !this.machine.intakePaused && this.runs.working().length < this.machine.settings.concurrency;
    let queued = hasRoom() ? this.runs.inState('queued') : [];
    while (hasRoom()) {
      const next = nextInLine(queued, this.runs.working(), this.lastServed);
      if (!next) return;
      queued = queued.filter((run) => run !== next);
      this.lookAgain(next.id, true);
      if (this.runs.holdsSlot(next.id)) this.lastServed.set(next.repo, ++this.turns);
    }
  }

  private setTimer(): void {
    const now = Date.now();
    const times = this.runs.all().map((run) => wakeTime(run) ?? Infinity);
    const recovery = this.machine.nextRecovery(now);
    const next = times.reduce((soonest, time) => Math.min(soonest, time), recovery);
    clearTimeout(this.timer);
    if (next === Infinity && times.length === 0) return;
    this.timer = setTimeout(() => this.wake(recovery), Math.max(10, Math.min(next - now, LONGEST_NAP_MS))).unref();
  }

  private wake(recovery: number): void {
    const now = Date.now();
    for (const run of this.runs.all()) if ((wakeTime(run) ?? Infinity) <= now) this.lookAgain(run.id, false);
    if (recovery <= now) this.reactions.notify({ events: [], runs: [] });
    this.settle([]);
  }

  private world(run: RunRecord | Submission, hasTurn: boolean, command?: Command): World {
    const now = Date.now();
    const { settings, health } = this.machine;
    const result = command?.type === 'finish_step' ? command.result : null;
    return {
      now,
      health,
      digest,
      matches,
      roster: settings,
      mergeQueue: this.runs.mergeQueue(run.repo),
      busy: this.runs.busyAgents(run.id),
      blockedBy: this.obstacle(run, hasTurn),
      dailyLimit: this.machine.dailyLimit(now, result?.kind === 'agent' ? (result.telemetry.costUsd ?? 0) : 0),
      dependencies: 'prepared' in run && run.prepared ? [] : run.after.map((id) => this.dependency(id)),
    };
  }

  private obstacle(run: Submission, hasTurn: boolean): string | null {
    if (this.draining) return 'The server is shutting down. The run goes on when it next starts.';
    if (this.machine.intakePaused) return 'All new work is paused.';
    if (this.runs.holdsSlot(run.id)) return null;
    const working = this.runs.working();
    const rival = working.find((other) => scopesOverlap(run, other));
    if (rival) return `Its scope overlaps that of "${rival.title}", which is at work.`;
    const nobodyAhead = (): boolean => this.runs.inState('queued').every(({ id }) => id === run.id);
    return working.length < this.machine.settings.concurrency && (hasTurn || nobodyAhead())
      ? null
      : 'Waiting for a free slot.';
  }

  private dependency(id: string): Dependency {
    const run = this.runs.get(id);
    const { state } = statusOf(run);
    return {
      id,
      title: run.title,
      head: run.head,
      state,
      needsOperatorToLand: state === 'ready' && reviewObstacle(run) !== null,
    };
  }
}
