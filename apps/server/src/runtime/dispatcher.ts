import { sandboxInEffect } from '@countersign/shared';
import type { Logger } from 'pino';
import { type Command, changesOf, type Decision, decide, submit } from '../core/decision/decide.ts';
import { Trial } from '../core/effects/trial.ts';
import { evolve } from '../core/evolve/evolve.ts';
import type { StampedEvent } from '../core/model/events.ts';
import type { RunRecord, Submission } from '../core/model/run.ts';
import type { SharedEvent } from '../core/model/streams.ts';
import { isoTime } from '../core/model/world.ts';
import { mayHaveDelays, movedCooldowns } from '../core/policy/clock-change.ts';
import { nextWakeTime, Scheduler, takeTurn } from '../core/scheduling/scheduler.ts';
import type { Snapshot } from '../core/scheduling/snapshot.ts';
import { worldOf } from '../core/scheduling/world.ts';
import { summaryOf } from '../core/views/summary.ts';
import { digest } from '../hash.ts';
import type { Receipt } from '../store/receipts.ts';
import type { Commit, Store } from '../store/store.ts';
import { whyUnwritable } from '../store/unwritable.ts';
import { matches } from '../workspace/files/globs.ts';
import type { ActiveRuns } from './active-runs.ts';
import type { LiveUpdate } from './control-plane.ts';
import type { Machine } from './machine.ts';

/** Timers stand still while the machine sleeps, so none is trusted for longer than this. */
const LONGEST_TIMER_MS = 15_000;

export interface Reactions {
  /** Carries out what the events order. Called after they are committed. */
  perform(run: RunRecord, events: StampedEvent[]): void;
  notify(update: LiveUpdate): void;
}

/**
 * The one write path: decide, commit, act and notify; then let the runs that were waiting for this decide in turn. If
 * the database refuses a command, that throws and has changed nothing, so callers go through the store's `WriteQueue`.
 */
export class Dispatcher {
  private readonly scheduler = new Scheduler();
  private shuttingDown = false;
  private missedTurn = false;
  private awaitsDatabase = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly machine: Machine,
    private readonly runs: ActiveRuns,
    private readonly reactions: Reactions,
    private readonly log: Logger,
  ) {}

  /** `alongside` is a command to another run, which is stored in the same transaction. */
  submit(submission: Submission, receipt?: Receipt, alongside?: { runId: string; command: Command }): void {
    const other = alongside ? [this.decide(alongside.runId, alongside.command)] : [];
    this.commit([submit(submission, worldOf(this.snapshot(), submission, null)), ...other], receipt);
    this.takeTurns();
  }

  dispatch(runId: string, command: Command, receipt?: Receipt): void {
    this.commit([this.decide(runId, command)], receipt);
    this.takeTurns();
  }

  /** For finding out what actions would do now. It must be used up before anything else is decided. */
  trial(): Trial {
    return new Trial(this.snapshot(), this.scheduler.copy());
  }

  /** Records facts that belong to no run. */
  record(...events: SharedEvent[]): void {
    if (events.length === 0) return;
    const at = isoTime(this.machine.clock.now());
    this.write({ runs: [], sharedEvents: events.map((event) => ({ ...event, at })) });
    this.scheduler.noteSharedEvents(this.snapshot(), events);
    this.takeTurns();
  }

  /** Moves what delays count from. Nothing is decided, as the server's clock has yet to follow. */
  recordClockChange(byMs: number): void {
    const snapshot = this.snapshot();
    const at = isoTime(snapshot.now + byMs);
    const events: StampedEvent[] = [{ type: 'clock_set', byMs, at }];
    const runs = this.runs
      .all()
      .filter(mayHaveDelays)
      .map(({ id }) => ({ run: evolve(this.runs.get(id), events), events }));
    const sharedEvents = movedCooldowns(snapshot, byMs).map((event) => ({ ...event, at }));
    this.write({ runs, sharedEvents, clockChangeMs: byMs });
  }

  /** Has every run that is waiting look at the world again. */
  reconsider(): void {
    this.scheduler.wakeAll(this.snapshot());
    this.takeTurns();
  }

  /** From now on no step starts and no timer fires. */
  drain(): void {
    this.shuttingDown = true;
    clearTimeout(this.timer);
  }

  private snapshot(): Snapshot {
    const { machine, runs, shuttingDown } = this;
    const now = machine.clock.now();
    return {
      now,
      digest,
      matches,
      shuttingDown,
      settings: machine.settings,
      shared: machine.shared,
      sandbox: { setting: sandboxInEffect(machine.settings), usableSince: machine.sandbox.usableSince },
      today: machine.today(now),
      spentByBatch: (name) => machine.spentByBatch(name),
      active: runs.groups,
      working: runs.working(),
      run: (id) => runs.get(id),
      abridged: (id) => runs.abridged(id),
      dependantsOf: (id) => this.store.runs.dependantsOf(id),
    };
  }

  private decide(runId: string, command: Command): Decision {
    const run = this.runs.get(runId);
    return decide(run, command, worldOf(this.snapshot(), run, command));
  }

  private commit(decisions: Decision[], receipt?: Receipt): void {
    for (const { run, fault } of decisions)
      if (fault !== undefined)
        this.log.error({ err: fault, runId: run.id }, 'A run was parked after an internal error');
    const runs = decisions.flatMap(changesOf);
    const sharedEvents = decisions.flatMap((decision) => decision.sharedEvents);
    if (runs.length + sharedEvents.length === 0) return;
    this.write({ runs, sharedEvents, receipt });
    for (const decision of decisions) this.scheduler.noteDecision(this.snapshot(), decision);
  }

  private write(commit: Commit): void {
    const events = this.store.commit(commit);
    this.machine.applyCommit(commit);
    for (const { run } of commit.runs) this.runs.put(run);
    for (const changed of commit.runs) this.reactions.perform(changed.run, changed.events);
    this.reactions.notify({ events, runs: commit.runs.map(({ run }) => summaryOf(run)) });
  }

  private takeTurns(): void {
    if (this.awaitsDatabase) return;
    try {
      this.giveTurns();
    } catch (error) {
      if (!whyUnwritable(error)) throw error;
      this.awaitsDatabase = true;
      this.store.writes.inBackground(() => this.giveMissedTurns(), 'Could not advance the runs');
    }
  }

  private giveMissedTurns(): void {
    try {
      this.scheduler.wakeAll(this.snapshot());
      this.giveTurns();
    } finally {
      this.awaitsDatabase = false;
    }
  }

  /** Throws if the database takes no writes. */
  private giveTurns(): void {
    if (this.shuttingDown) return;
    for (let turn = this.scheduler.nextTurn(this.snapshot()); turn; turn = this.scheduler.nextTurn(this.snapshot())) {
      try {
        const decision = takeTurn(this.snapshot(), turn);
        if (decision) this.commit([decision]);
      } catch (error) {
        if (whyUnwritable(error)) throw error;
        // The timer gives every run another turn.
        this.log.error({ err: error, runId: turn.runId }, 'Could not advance a run');
        this.missedTurn = true;
      }
    }
    this.setTimer();
  }

  private setTimer(): void {
    const snapshot = this.snapshot();
    const due = nextWakeTime(snapshot);
    clearTimeout(this.timer);
    if (due === Infinity && snapshot.active.count('all') === 0) return;
    const wait = Math.max(10, Math.min(due - snapshot.now, LONGEST_TIMER_MS));
    this.timer = setTimeout(() => this.onTimer(due), wait).unref();
  }

  private onTimer(due: number): void {
    const snapshot = this.snapshot();
    if (this.missedTurn) this.scheduler.wakeAll(snapshot);
    else this.scheduler.wakeDue(snapshot);
    this.missedTurn = false;
    // A cooldown ends without an event, and those watching show it.
    if (due <= snapshot.now) this.reactions.notify({ events: [], runs: [] });
    this.takeTurns();
  }
}
