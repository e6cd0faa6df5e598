import { assumedUsdOf, lacksCost } from '@countersign/shared';
import { and, eq, gte, inArray, type SQL, sql, sum } from 'drizzle-orm';
import type { StampedEvent } from '../../core/model/events.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { agentResult, isAgentStep } from '../../core/model/steps.ts';
import type { Spend } from '../../core/model/world.ts';
import { agentCallOf } from '../../core/views/steps.ts';
import type { Database } from '../database.ts';
import { calls, runs } from '../tables/runs.ts';
import type { DerivedView } from './views.ts';

/** What each agent call cost, or is assumed to have cost, for the limits of a day and of a batch. */
export class Ledger implements DerivedView {
  readonly name = 'ledger';
  readonly version = 3;
  readonly tables = [calls];
  readonly inBackground = false;
  private readonly insert;

  constructor(private readonly database: Database) {
    const { placeholder } = sql;
    this.insert = database
      .insert(calls)
      .values({
        runId: placeholder('runId'),
        stepId: placeholder('id'),
        endedAt: placeholder('endedAt'),
        role: placeholder('role'),
        agent: placeholder('agent'),
        model: placeholder('model'),
        exit: placeholder('exit'),
        inputTokens: placeholder('inputTokens'),
        outputTokens: placeholder('outputTokens'),
        costUsd: placeholder('costUsd'),
        assumedUsd: placeholder('assumedUsd'),
        lacksCost: placeholder('lacksCost'),
      })
      .onConflictDoNothing()
      .prepare();
  }

  update(run: RunRecord, events: StampedEvent[]): void {
    const finished = new Set(events.flatMap((event) => (event.type === 'step_finished' ? event.id : [])));
    for (const [place, step] of run.steps.entries()) {
      if (!finished.has(step.id) || !isAgentStep(step)) continue;
      const call = agentCallOf(step, place);
      // A step that was aborted before its agent started has no cost to miss.
      const isPartial = agentResult(step) !== null && lacksCost(call);
      this.insert.run({ ...call, assumedUsd: assumedUsdOf(call), lacksCost: isPartial, runId: run.id });
    }
  }

  spentSince(time: string): Spend {
    return this.spent(gte(calls.endedAt, time));
  }

  /** Whether a call whose cost is not wholly known has ended since then. */
  lacksCostSince(time: string): boolean {
    const unknown = and(gte(calls.endedAt, time), eq(calls.lacksCost, true));
    return this.database.select({ runId: calls.runId }).from(calls).where(unknown).limit(1).get() !== undefined;
  }

  spentByBatch(batch: string): Spend {
    return this.spent(
      inArray(calls.runId, this.database.select({ id: runs.id }).from(runs).where(eq(runs.batch, batch))),
    );
  }

  private spent(condition: SQL): Spend {
    const sums = this.database
      .select({ usd: sum(calls.costUsd), assumedUsd: sum(calls.assumedUsd) })
      .from(calls)
      .where(condition)
      .get();
    return { usd: Number(sums?.usd ?? 0), assumedUsd: Number(sums?.assumedUsd ?? 0) };
  }
}
