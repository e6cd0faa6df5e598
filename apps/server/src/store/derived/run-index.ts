import type { ListRequest, RelatedRuns, RunPage, RunState, RunSummary } from '@countersign/shared';
import {
  type AnyColumn,
  and,
  count,
  desc,
  eq,
  gte,
  inArray,
  isNotNull,
  lt,
  max,
  notInArray,
  or,
  type SQL,
  sql,
} from 'drizzle-orm';
import { Refusal } from '../../core/model/refusal.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { isActive } from '../../core/model/status.ts';
import { type TaskIdentity, taskIdentityOf } from '../../core/policy/batches.ts';
import { summaryOf } from '../../core/views/summary.ts';
import { digest } from '../../hash.ts';
import type { Database } from '../database.ts';
import { events } from '../tables/log.ts';
import { dependencies, listedRuns, runs } from '../tables/runs.ts';
import { param } from './param.ts';
import { RunList } from './run-list.ts';
import type { DerivedView } from './views.ts';

const DEFAULT_PAGE = 50;
const RECENT_RUNS = 500;
const RECENT_MERGES = 200;
const RECENT_BATCHES = 50;
const OPEN_STATES: RunState[] = ['queued', 'running', 'waiting', 'paused', 'needs_operator', 'ready'];
const IS_UNFINISHED = and(eq(runs.archived, false), inArray(runs.state, [...OPEN_STATES, 'stopped']));

/** Each run's summary, for listing and finding runs without replaying them. */
export class RunIndex implements DerivedView {
  readonly name = 'runs';
  readonly version = 15;
  readonly tables = [runs, dependencies, listedRuns];
  readonly inBackground = false;
  readonly list: RunList;
  private readonly insert;
  private readonly change;
  private readonly byPrefix;
  private readonly inState;
  private readonly comingAfter;

  constructor(private readonly database: Database) {
    this.list = new RunList(database);
    const changing = {
      state: param('state'),
      archived: param('archived'),
      active: param('active'),
      summary: param('summary'),
    };
    const inBatch = { batch: param('batch'), taskKey: param('taskKey'), taskContent: param('taskContent') };
    const submittedAt = sql`(SELECT min(${events.seq}) FROM ${events} WHERE ${events.stream} = 'run' AND ${events.key} = ${param('id')})`;
    this.insert = database
      .insert(runs)
      .values({ number: submittedAt, id: param('id'), repo: param('repo'), ...inBatch, ...changing })
      .prepare();
    this.change = database
      .update(runs)
      .set(changing)
      .where(eq(runs.id, param('id')))
      .prepare();
    this.byPrefix = database
      .select({ id: runs.id })
      .from(runs)
      .where(and(gte(runs.id, param('from')), lt(runs.id, param('to'))))
      .limit(2)
      .prepare();
    this.comingAfter = database
      .select({ id: runs.id })
      .from(dependencies)
      .innerJoin(runs, eq(runs.id, dependencies.runId))
      .where(and(eq(dependencies.afterId, param('id')), notInArray(runs.state, ['merged', 'rejected'])))
      .orderBy(runs.number)
      .prepare();
    this.inState = database
      .select({ total: count() })
      .from(runs)
      .where(and(eq(runs.archived, false), eq(runs.state, param('state'))))
      .prepare();
  }

  update(run: RunRecord): void {
    const summary = summaryOf(run);
    const { id, repo, state, archived } = summary;
    const row = {
      id,
      repo,
      state,
      archived: Number(archived),
      active: Number(isActive(run)),
      summary: JSON.stringify(summary),
    };
    this.list.update(summary);
    if (this.change.run(row).changes > 0) return;
    const task = summary.batch === null ? null : taskIdentityOf(run, digest);
    this.insert.run({ ...row, batch: summary.batch, taskKey: task?.key ?? null, taskContent: task?.content ?? null });
    for (const afterId of run.after) this.database.insert(dependencies).values({ afterId, runId: id }).run();
  }

  dependantsOf(id: string): string[] {
    return this.comingAfter.all({ id }).map((row) => row.id);
  }

  relatedTo(id: string): RelatedRuns {
    const linked = (own: AnyColumn, other: AnyColumn): RunSummary[] =>
      this.database
        .select({ summary: runs.summary })
        .from(dependencies)
        .innerJoin(runs, eq(runs.id, other))
        .where(eq(own, id))
        .orderBy(runs.number)
        .all()
        .map(({ summary }) => JSON.parse(summary));
    const { runId, afterId } = dependencies;
    return { dependencies: linked(runId, afterId), dependants: linked(afterId, runId) };
  }

  has(id: string): boolean {
    return this.byPrefix.all({ from: id, to: `${id}\uffff` }).some((row) => row.id === id);
  }

  /** The full id that a unique prefix names. */
  resolve(prefix: string): string {
    const [first, second] = prefix === '' ? [] : this.byPrefix.all({ from: prefix, to: `${prefix}\uffff` });
    if (!first) throw new Refusal('not_found', `There is no run "${prefix}". \`countersign list\` shows the runs.`);
    if (second) throw new Refusal('invalid', `More than one run starts with "${prefix}". Give more of the id.`);
    return first.id;
  }

  page({ state, batch, archived = false, limit = DEFAULT_PAGE, cursor }: ListRequest): RunPage {
    if (cursor !== undefined && !/^\d{1,15}$/.test(cursor))
      throw new Refusal('invalid', `"${cursor}" is not a cursor. Use a page's nextCursor.`);
    const rows = this.database
      .select({ number: runs.number, summary: runs.summary })
      .from(runs)
      .where(
        and(
          eq(runs.archived, archived),
          state && eq(runs.state, state),
          batch === undefined ? undefined : eq(runs.batch, batch),
          cursor ? lt(runs.number, Number(cursor)) : undefined,
        ),
      )
      .orderBy(desc(runs.number))
      .limit(limit + 1)
      .all();
    const shown = rows.slice(0, limit);
    return {
      runs: shown.map(({ summary }) => JSON.parse(summary)),
      nextCursor: rows.length > limit ? String(shown.at(-1)?.number) : null,
    };
  }

  /** Oldest first: the runs that have not ended and are not archived, and those with these ids. */
  openOrNamed(ids: string[]): RunSummary[] {
    const isOpen = and(eq(runs.archived, false), inArray(runs.state, OPEN_STATES));
    return this.summariesWhere(or(isOpen, sql`${runs.id} IN (SELECT value FROM json_each(${JSON.stringify(ids)}))`));
  }

  /** Oldest first, the archived ones included. */
  ofBatch(batch: string): RunSummary[] {
    return this.summariesWhere(eq(runs.batch, batch));
  }

  /** The batch's runs that have this part of a task's identity, oldest first. */
  ofTask(batch: string, part: keyof TaskIdentity, value: string): string[] {
    const isWanted = and(eq(runs.batch, batch), eq(part === 'key' ? runs.taskKey : runs.taskContent, value));
    const rows = this.database.select({ id: runs.id }).from(runs).where(isWanted).orderBy(runs.number).all();
    return rows.map(({ id }) => id);
  }

  /** The names of those that were added to last. */
  recentBatches(): string[] {
    return this.database
      .select({ batch: runs.batch })
      .from(runs)
      .where(isNotNull(runs.batch))
      .groupBy(runs.batch)
      .orderBy(desc(max(runs.number)))
      .limit(RECENT_BATCHES)
      .all()
      .flatMap(({ batch }) => batch ?? []);
  }

  countInBatch(batch: string): number {
    return this.database.select({ total: count() }).from(runs).where(eq(runs.batch, batch)).get()?.total ?? 0;
  }

  /** The unfinished runs that left the merge queue and have not joined it again. */
  leftMergeQueue(): string[] {
    return this.unfinished(sql`json_extract(${runs.summary}, '$.leftMergeQueue') IS NOT NULL`);
  }

  unfinishedIn(repo: string): string[] {
    return this.unfinished(eq(runs.repo, repo));
  }

  repositoriesOfUnfinished(): string[] {
    const rows = this.database.selectDistinct({ repo: runs.repo }).from(runs).where(IS_UNFINISHED).all();
    return rows.map(({ repo }) => repo);
  }

  private unfinished(condition: SQL): string[] {
    return this.database
      .select({ id: runs.id })
      .from(runs)
      .where(and(IS_UNFINISHED, condition))
      .orderBy(runs.number)
      .all()
      .map(({ id }) => id);
  }

  /** The runs that wait for a person, and the archived ones that have changed since then. */
  unmergedAtRest(archivedSince: string): { id: string; version: number }[] {
    const isRecent = gte(sql`json_extract(${runs.summary}, '$.updatedAt')`, archivedSince);
    const isAtRest = inArray(runs.state, ['ready', 'needs_operator', 'paused', 'stopped']);
    return this.database
      .select({ id: runs.id, version: sql<number>`json_extract(${runs.summary}, '$.version')` })
      .from(runs)
      .where(or(and(eq(runs.archived, false), isAtRest), and(eq(runs.archived, true), isAtRest, isRecent)))
      .orderBy(runs.number)
      .all();
  }

  /** Of the latest merged runs, those that have changed since then, oldest first. */
  latestMerged(since: string): { id: string; version: number; takenBackAt: string | null }[] {
    return this.database
      .select({
        id: runs.id,
        version: sql<number>`json_extract(${runs.summary}, '$.version')`,
        updatedAt: sql<string>`json_extract(${runs.summary}, '$.updatedAt')`,
        takenBackAt: sql<string | null>`json_extract(${runs.summary}, '$.takenBack.at')`,
      })
      .from(runs)
      .where(eq(runs.state, 'merged'))
      .orderBy(desc(runs.number))
      .limit(RECENT_MERGES)
      .all()
      .filter(({ updatedAt }) => updatedAt >= since)
      .reverse();
  }

  /** The unfinished runs, of any repository, whose base branch has this name. */
  unfinishedBasedOn(branch: string): string[] {
    return this.unfinished(sql`json_extract(${runs.summary}, '$.baseRef') = ${branch}`);
  }

  activeIds(): string[] {
    return this.database
      .select({ id: runs.id })
      .from(runs)
      .where(eq(runs.active, true))
      .orderBy(runs.number)
      .all()
      .map(({ id }) => id);
  }

  /** Archived runs aside. It reads only the runs in that state, where `countByState` reads them all. */
  countIn(state: RunState): number {
    return this.inState.get({ state })?.total ?? 0;
  }

  countByState(): Partial<Record<RunState, number>> {
    const rows = this.database
      .select({ state: runs.state, total: count() })
      .from(runs)
      .where(eq(runs.archived, false))
      .groupBy(runs.state)
      .all();
    return Object.fromEntries(rows.map(({ state, total }) => [state, total]));
  }

  recentRepositories(): string[] {
    return [
      ...new Set(
        this.database
          .select({ repo: runs.repo })
          .from(runs)
          .orderBy(desc(runs.number))
          .limit(RECENT_RUNS)
          .all()
          .map(({ repo }) => repo),
      ),
    ];
  }

  private summariesWhere(condition: SQL | undefined): RunSummary[] {
    const rows = this.database.select({ summary: runs.summary }).from(runs).where(condition).orderBy(runs.number).all();
    return rows.map(({ summary }) => JSON.parse(summary));
  }
}
