import { RESTING_STATES } from '@countersign/shared';
import { and, between, desc, eq, lte, max, ne, sql } from 'drizzle-orm';
import type { StampedEvent } from '../core/model/events.ts';
import type { RunRecord } from '../core/model/run.ts';
import { statusOf } from '../core/model/status.ts';
import { addSheet, type Sheet, type Tally } from '../insights/sheet.ts';
import { TALLY_VERSION, tallyOf } from '../insights/tally.ts';
import type { Database } from './database.ts';
import type { EventLog } from './event-log.ts';
import { dailyTallies, runTallies, tallyProgress } from './tables/insights.ts';
import { runs } from './tables/runs.ts';

const EVERY_REPOSITORY = '';
const COUNTED: StampedEvent['type'][] = ['state_change', 'step_finished', 'operator_action'];

/** The figures behind the insights. They are derived from the log, and may be thrown away. */
export class Tallies {
  private readonly ofRun;
  private readonly saveOfRun;
  private readonly ofDay;
  private readonly saveOfDay;

  constructor(
    private readonly database: Database,
    private readonly log: EventLog,
  ) {
    const value = (name: string) => sql`${sql.placeholder(name)}`;
    this.ofRun = database
      .select()
      .from(runTallies)
      .where(eq(runTallies.runId, value('runId')))
      .prepare();
    this.saveOfRun = database
      .insert(runTallies)
      .values({ runId: value('runId'), sheets: value('sheets') })
      .onConflictDoUpdate({ target: runTallies.runId, set: { sheets: value('sheets') } })
      .prepare();
    this.ofDay = database
      .select()
      .from(dailyTallies)
      .where(and(eq(dailyTallies.repo, value('repo')), eq(dailyTallies.day, value('day'))))
      .prepare();
    this.saveOfDay = database
      .insert(dailyTallies)
      .values({ repo: value('repo'), day: value('day'), sheet: value('sheet') })
      .onConflictDoUpdate({ target: [dailyTallies.repo, dailyTallies.day], set: { sheet: value('sheet') } })
      .prepare();
    if (database.select().from(tallyProgress).get()?.version !== TALLY_VERSION)
      database.$client.transaction(() => this.startOver())();
  }

  /** Call it in the transaction that stores the events. */
  follow(run: RunRecord, events: StampedEvent[]): void {
    if (events.some(({ type }) => COUNTED.includes(type))) this.count(run);
  }

  /** Replaces what the run added before, so it is safe to repeat. A run under way is counted when it next rests. */
  count(run: RunRecord): void {
    const { state } = statusOf(run);
    if (!RESTING_STATES.includes(state)) return;
    const events = this.log.publicOfRun(run.id);
    this.replace(run, tallyOf(run, state, events));
  }

  replace({ id: runId, repo }: Pick<RunRecord, 'id' | 'repo'>, tally: Tally): void {
    const sheets = JSON.stringify(tally);
    const stored = this.ofRun.get({ runId })?.sheets ?? '{}';
    if (stored === sheets) return;
    const before: Tally = JSON.parse(stored);
    for (const day of Object.keys({ ...before, ...tally }))
      for (const name of [repo, EVERY_REPOSITORY]) {
        const sheet: Sheet = JSON.parse(this.ofDay.get({ repo: name, day })?.sheet ?? '{}');
        addSheet(sheet, before[day] ?? {}, -1);
        addSheet(sheet, tally[day] ?? {});
        this.saveOfDay.run({ repo: name, day, sheet: JSON.stringify(sheet) });
      }
    this.saveOfRun.run({ runId, sheets });
  }

  sheets(repo: string | undefined, from: string, until: string): Map<string, Sheet> {
    const rows = this.database
      .select()
      .from(dailyTallies)
      .where(and(eq(dailyTallies.repo, repo ?? EVERY_REPOSITORY), between(dailyTallies.day, from, until)))
      .all();
    return new Map(rows.map(({ day, sheet }) => [day, JSON.parse(sheet)]));
  }

  repositories(): string[] {
    const { repo } = dailyTallies;
    const rows = this.database.selectDistinct({ repo }).from(dailyTallies).where(ne(repo, EVERY_REPOSITORY)).all();
    return rows.map((row) => row.repo).sort();
  }

  /** How many runs are still to be recounted. */
  backlog(): number {
    return this.database.select().from(tallyProgress).get()?.backlog ?? 0;
  }

  /** Hands the newest runs of the backlog to `recount`, and strikes them off in the same transaction. */
  workOff(limit: number, recount: (runId: string) => void): void {
    this.database.$client.transaction(() => {
      const batch = this.database
        .select({ id: runs.id, number: runs.number })
        .from(runs)
        .where(lte(runs.number, this.backlog()))
        .orderBy(desc(runs.number))
        .limit(limit)
        .all();
      for (const { id } of batch) recount(id);
      const backlog = (batch.at(-1)?.number ?? 1) - 1;
      this.database.update(tallyProgress).set({ backlog }).run();
    })();
  }

  private startOver(): void {
    for (const table of [runTallies, dailyTallies, tallyProgress]) this.database.delete(table).run();
    const newest = this.database
      .select({ number: max(runs.number) })
      .from(runs)
      .get();
    this.database
      .insert(tallyProgress)
      .values({ version: TALLY_VERSION, backlog: newest?.number ?? 0 })
      .run();
  }
}
