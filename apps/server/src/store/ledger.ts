import type { AgentCall } from '@countersign/shared';
import { gte, sql, sum } from 'drizzle-orm';
import type { Database } from './database.ts';
import { calls } from './tables/runs.ts';

export class Ledger {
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

  record(runId: string, call: AgentCall): void {
    this.insert.run({ ...call, runId });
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
