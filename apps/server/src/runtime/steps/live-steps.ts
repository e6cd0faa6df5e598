import { assumedUsdOf, countedUsdOf, type Heartbeat } from '@countersign/shared';
import type { StepKey } from '../../core/model/jobs.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { isAgentStep, isOpen, type Step } from '../../core/model/steps.ts';
import { isoTime, type Spend } from '../../core/model/world.ts';
import { limitsOf } from '../../core/policy/budget.ts';
import { triesOf } from '../../core/policy/tries.ts';
import type { StepProgress } from '../../execution/executor.ts';
import { nameOf } from '../../execution/step-files.ts';

/** The latest heartbeat of each live step. None of it is stored. */
export class LiveSteps {
  private readonly beats = new Map<string, Heartbeat>();
  private readonly batchOf = new WeakMap<Heartbeat, string | undefined>();
  private readonly heardAt = new WeakMap<Heartbeat, number>();

  beat(run: RunRecord, step: Step, progress: StepProgress, everyMs: number): Heartbeat {
    const call = isAgentStep(step) ? step.order : null;
    const heartbeat: Heartbeat = {
      type: 'heartbeat',
      runId: run.id,
      at: isoTime(Date.now()),
      stepId: step.id,
      stage: run.flow.stage,
      round: call?.round ?? run.review.rounds.at(-1)?.round ?? null,
      agent: call?.agent ?? null,
      try: call ? triesOf(run, call, step.series).length : 1,
      elapsedMs: progress.elapsedMs,
      idleMs: progress.idleMs,
      idleLimitMs: call && limitsOf(run).idle,
      retrying: progress.retrying ?? null,
      waitingFor: progress.waitingFor ?? null,
      everyMs,
      ageMs: 0,
      ...progress.telemetry,
    };
    this.beats.set(nameOf({ runId: run.id, stepId: step.id }), heartbeat);
    this.heardAt.set(heartbeat, performance.now());
    this.batchOf.set(heartbeat, run.request.batch);
    return heartbeat;
  }

  forget(key: StepKey): void {
    this.beats.delete(nameOf(key));
  }

  all(): Heartbeat[] {
    return [...this.beats.values()].map((beat) => ({
      ...beat,
      ageMs: Math.round(performance.now() - (this.heardAt.get(beat) ?? 0)),
    }));
  }

  /** `ended` with what the live calls have spent so far: those of the batch, or without one all. */
  addedTo(ended: Spend, batch?: string): Spend {
    let { usd, assumedUsd } = ended;
    for (const call of this.beats.values()) {
      if (batch !== undefined && this.batchOf.get(call) !== batch) continue;
      usd += call.costUsd ?? 0;
      assumedUsd += assumedUsdOf(call);
    }
    return { usd, assumedUsd };
  }

  /** What the run's other live calls have used so far. */
  alongside(run: RunRecord, step: Step): { usd: number; tokens: number } {
    const others = run.steps
      .filter((other) => isOpen(other) && other.id !== step.id)
      .flatMap(({ id }) => this.beats.get(nameOf({ runId: run.id, stepId: id })) ?? []);
    return {
      usd: others.reduce((sum, call) => sum + countedUsdOf(call), 0),
      tokens: others.reduce((sum, { inputTokens, outputTokens }) => sum + inputTokens + outputTokens, 0),
    };
  }
}
