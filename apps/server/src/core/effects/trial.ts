import { type Command, changesOf, type Decision, decide } from '../decision/decide.ts';
import type { StepResult } from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';
import { liveSteps } from '../model/status.ts';
import { evolveShared, type SharedFacts } from '../model/streams.ts';
import { unclearedFindings } from '../policy/history.ts';
import { RunGroups } from '../scheduling/run-groups.ts';
import { type Scheduler, takeTurn } from '../scheduling/scheduler.ts';
import type { Snapshot } from '../scheduling/snapshot.ts';
import { worldOf } from '../scheduling/world.ts';
import type { Change } from './change.ts';

export type ActCommand = Extract<Command, { type: 'act' }>;

const STOPPED: StepResult = { kind: 'aborted', exit: 'stopped', message: 'The step was stopped.', durationMs: 0 };

/** A scan finds what the last one found at this head. The hook may have been mended since it refused. */
const likelyResult = (run: RunRecord, kind: 'scan' | 'pre_push'): StepResult =>
  kind === 'scan'
    ? { kind, findings: unclearedFindings(run), durationMs: 0 }
    : { kind: 'verify', status: 'skipped', checks: [], durationMs: 0 };

/**
 * Plays actions through the real decisions and the real scheduler, on a copy of the server's state. Nothing is stored
 * and no step starts. Each action finds the runs as the one before left them, as the requests of a bulk action do.
 */
export class Trial {
  private snapshot: Snapshot;
  private changed = new Map<string, RunRecord>();
  private active: RunGroups;

  constructor(
    private readonly real: Snapshot,
    private readonly scheduler: Scheduler,
  ) {
    this.snapshot = real;
    this.active = real.active;
  }

  /** Throws the `Refusal` that the action itself would meet. */
  act(runId: string, command: ActCommand): Change {
    const worldBefore = this.snapshot;
    // Each action changes a copy of its own, so that the world before it stays as it was.
    this.active = new RunGroups(this.active);
    this.changed = new Map(this.changed);
    const { events, sharedEvents } = this.dispatch(runId, command);
    // What follows an action that cancels steps is decided only once they have ended.
    for (const { id, cancelled } of liveSteps(this.snapshot.run(runId)))
      if (cancelled) this.dispatch(runId, { type: 'finish_step', id, result: STOPPED });
    const after = this.snapshot.run(runId);
    return {
      action: command.request.action,
      events,
      sharedEvents,
      before: worldBefore.run(runId),
      after,
      next: this.whenItsTurnComes(after),
      worldBefore,
      worldAfter: this.snapshot,
    };
  }

  private dispatch(runId: string, command: Command): Decision {
    const run = this.snapshot.run(runId);
    const decision = decide(run, command, worldOf(this.snapshot, run, command));
    this.apply(decision);
    for (let turn = this.scheduler.nextTurn(this.snapshot); turn; turn = this.scheduler.nextTurn(this.snapshot)) {
      const next = takeTurn(this.snapshot, turn);
      if (next) this.apply(next);
    }
    return decision;
  }

  private apply(decision: Decision): void {
    const { active, changed, real } = this;
    const runs = changesOf(decision).map(({ run }) => run);
    if (runs.length + decision.sharedEvents.length === 0) return;
    for (const run of runs) {
      changed.set(run.id, run);
      active.put(run);
    }
    this.snapshot = {
      ...real,
      active,
      working: active.list('working'),
      run: (id) => changed.get(id) ?? real.run(id),
      abridged: (id) => changed.get(id) ?? real.abridged(id),
      shared: decision.sharedEvents.reduce<SharedFacts>(evolveShared, this.snapshot.shared),
    };
    this.scheduler.noteDecision(this.snapshot, decision);
  }

  private whenItsTurnComes(run: RunRecord): RunRecord {
    const { control } = run.operator;
    const isHeld = control === 'stopped' || control === 'paused';
    const resumed: RunRecord = isHeld ? { ...run, operator: { ...run.operator, control: 'active' } } : run;
    const world = { ...worldOf(this.snapshot, run, null), blockedBy: null, busy: {}, mergeQueue: () => [] };
    let next = decide(resumed, { type: 'look_again' }, world).run;
    // What matters to an operator is the delivery that follows these steps.
    for (const kind of ['scan', 'pre_push'] as const) {
      const step = liveSteps(next).find(({ order }) => order.kind === kind);
      if (step) next = decide(next, { type: 'finish_step', id: step.id, result: likelyResult(next, kind) }, world).run;
    }
    return next;
  }
}
