import { gte, sql, sum } from 'drizzle-orm';
import type { StampedEvent } from '../../core/model/events.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { isAgentStep } from '../../core/model/steps.ts';
import { agentCallOf } from '../../core/views/steps.ts';
import type { Database } from '../database.ts';
import { calls } from '../tables/runs.ts';
import type { DerivedView } from './views.ts';

/** What each agent call cost, for the daily budget. */
export class Ledger implements DerivedView {
  readonly name = 'ledger';
  readonly version = 1;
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
      })
      .onConflictDoNothing()
      .prepare();
  }

  update(run: RunRecord, events: StampedEvent[]): void {
    const finished = new Set(events.flatMap((event) => (event.type === 'step_finished' ? event.id : [])));
    for (const step of run.steps)
      if (finished.has(step.id) && isAgentStep(step)) this.insert.run({ ...agentCallOf(step), runId: run.id });
  }

  spentSince(time: string): number {
    return Number(
      this.database
        .select({ usd: sum(calls.costUsd) })
        .from(calls)
        .where(gte(calls.endedAt, time))
        .get()?.usd ?? 0,
    );
  }
}
