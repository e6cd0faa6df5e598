import { RESTING_STATES } from '@countersign/shared';
import { and, between, eq, ne } from 'drizzle-orm';
import { replay } from '../../core/evolve/evolve.ts';
import type { StampedEvent } from '../../core/model/events.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { statusOf } from '../../core/model/status.ts';
import { addSums, type Sums, type Tally } from '../../insights/sums.ts';
import { tallyOf } from '../../insights/tally.ts';
import type { Database } from '../database.ts';
import type { EventLog } from '../event-log.ts';
import { dailyTallies, runTallies } from '../tables/insights.ts';
import { param } from './param.ts';
import type { DerivedView } from './views.ts';

const EVERY_REPOSITORY = '';
const COUNTED: StampedEvent['type'][] = ['state_change', 'step_finished', 'operator_action'];

const leavesRest = (event: StampedEvent): boolean =>
  event.type === 'state_change' && event.from !== null && RESTING_STATES.includes(event.from);
const comesToRest = (event: StampedEvent): boolean =>
  event.type === 'state_change' && RESTING_STATES.includes(event.to);

/** The figures behind the insights. Raise the version when anything in `insights/` is counted differently. */
export class Tallies implements DerivedView {
  readonly name = 'tallies';
  readonly version = 3;
  readonly tables = [runTallies, dailyTallies];
  readonly inBackground = true;
  private readonly ofRun;
  private readonly saveOfRun;
  private readonly ofDay;
  private readonly saveOfDay;

  constructor(
    private readonly database: Database,
    private readonly log: EventLog,
  ) {
    this.ofRun = database
      .select()
      .from(runTallies)
      .where(eq(runTallies.runId, param('runId')))
      .prepare();
    this.saveOfRun = database
      .insert(runTallies)
      .values({ runId: param('runId'), tally: param('tally') })
      .onConflictDoUpdate({ target: runTallies.runId, set: { tally: param('tally') } })
      .prepare();
    this.ofDay = database
      .select()
      .from(dailyTallies)
      .where(and(eq(dailyTallies.repo, param('repo')), eq(dailyTallies.day, param('day'))))
      .prepare();
    this.saveOfDay = database
      .insert(dailyTallies)
      .values({ repo: param('repo'), day: param('day'), sums: param('sums') })
      .onConflictDoUpdate({ target: [dailyTallies.repo, dailyTallies.day], set: { sums: param('sums') } })
      .prepare();
  }

  /** A run under way counts as it was when it last rested. */
  update(run: RunRecord, events: StampedEvent[]): void {
    if (!events.some(({ type }) => COUNTED.includes(type))) return;
    const { state } = statusOf(run);
    if (RESTING_STATES.includes(state)) this.replace(run, tallyOf(run, state, this.log.publicOfRun(run.id)));
    else if (events.some(leavesRest)) {
      const log = this.log.ofRun(run.id);
      const untilRest = log.slice(0, log.findLastIndex(comesToRest) + 1);
      const rested = replay(untilRest);
      this.replace(run, tallyOf(rested, statusOf(rested).state, untilRest));
    }
  }

  /** Takes back what the run added before, so it is safe to repeat. */
  replace({ id: runId, repo }: Pick<RunRecord, 'id' | 'repo'>, tally: Tally): void {
    const json = JSON.stringify(tally);
    const stored = this.ofRun.get({ runId })?.tally ?? '{}';
    if (stored === json) return;
    const before: Tally = JSON.parse(stored);
    for (const day of Object.keys({ ...before, ...tally }))
      for (const name of [repo, EVERY_REPOSITORY]) {
        const sums: Sums = JSON.parse(this.ofDay.get({ repo: name, day })?.sums ?? '{}');
        addSums(sums, before[day] ?? {}, -1);
        addSums(sums, tally[day] ?? {});
        this.saveOfDay.run({ repo: name, day, sums: JSON.stringify(sums) });
      }
    this.saveOfRun.run({ runId, tally: json });
  }

  sumsByDay(repo: string | undefined, from: string, until: string): Map<string, Sums> {
    const rows = this.database
      .select()
      .from(dailyTallies)
      .where(and(eq(dailyTallies.repo, repo ?? EVERY_REPOSITORY), between(dailyTallies.day, from, until)))
      .all();
    return new Map(rows.map(({ day, sums }) => [day, JSON.parse(sums)]));
  }

  repositories(): string[] {
    const { repo } = dailyTallies;
    const rows = this.database.selectDistinct({ repo }).from(dailyTallies).where(ne(repo, EVERY_REPOSITORY)).all();
    return rows.map((row) => row.repo).sort();
  }
}
