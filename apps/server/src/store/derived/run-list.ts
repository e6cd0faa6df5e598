import {
  placeInList,
  placesOf,
  RUN_GROUPS,
  type RunFilter,
  type RunFilterChoices,
  type RunGroupPage,
  type RunGroupsRequest,
  type RunNeighbours,
  type RunSummary,
} from '@countersign/shared';
import { searchedText } from '@countersign/shared/wording';
import { and, asc, count, desc, eq, gt, isNotNull, lt, type SQL, sql } from 'drizzle-orm';
import { Refusal } from '../../core/model/refusal.ts';
import type { Database } from '../database.ts';
import { listedRuns, runs } from '../tables/runs.ts';
import { param } from './param.ts';

const CHANGING = ['archived', 'place', 'state', 'words', 'detail'] as const;

/** Searches, counts and pages the dashboard's list without reading the summaries of the runs that it passes over. */
export class RunList {
  private readonly upsert;

  constructor(private readonly database: Database) {
    const newValue = (name: string): SQL => sql`excluded.${sql.identifier(name)}`;
    const differs = CHANGING.map((name) => sql`${listedRuns[name]} IS NOT ${newValue(name)}`);
    this.upsert = database
      .insert(listedRuns)
      .values({
        runId: param('id'),
        repo: param('repo'),
        batch: param('batch'),
        archived: param('archived'),
        place: param('place'),
        state: param('state'),
        words: param('words'),
        detail: param('detail'),
      })
      .onConflictDoUpdate({
        target: listedRuns.runId,
        set: Object.fromEntries(CHANGING.map((name) => [name, newValue(name)])),
        setWhere: sql.join(differs, sql` OR `),
      })
      .prepare();
  }

  update(run: RunSummary): void {
    const { id, repo, batch, state } = run;
    const texts = { words: searchedText(run).toLowerCase(), detail: (run.detail ?? '').toLowerCase() };
    this.upsert.run({ id, repo, batch, state, archived: Number(run.archived), place: placeInList(run), ...texts });
  }

  /** A run's `detail` may quote a secret, which a search would let a caller guess, so it counts only `withDetail`. */
  groups({ group, limit, cursor, ...filter }: RunGroupsRequest, withDetail: boolean): RunGroupPage[] {
    if (cursor !== undefined && group === undefined)
      throw new Refusal('invalid', 'A cursor is a place within one group. Give `group` too.');
    return (group ? [group] : RUN_GROUPS).map((each) => {
      const { from, to } = placesOf(each);
      const after = (place: string): SQL | undefined =>
        and(gt(listedRuns.place, place), lt(listedRuns.place, to), matching(filter, withDetail));
      const total = this.database.select({ total: count() }).from(listedRuns).where(after(from)).get()?.total ?? 0;
      const start = cursor !== undefined && cursor > from ? cursor : from;
      const rows = total === 0 ? [] : this.first(after(start), limit + 1);
      const shown = rows.slice(0, limit);
      return {
        group: each,
        total,
        runs: shown.map(({ summary }) => JSON.parse(summary)),
        nextCursor: rows.length > limit ? (shown.at(-1)?.place ?? start) : null,
      };
    });
  }

  neighboursOf(id: string): RunNeighbours {
    const own = this.database.select().from(listedRuns).where(eq(listedRuns.runId, id)).get();
    const nearest = (side: typeof lt, order: typeof asc): string | undefined =>
      own &&
      this.database
        .select({ id: listedRuns.runId })
        .from(listedRuns)
        .where(and(eq(listedRuns.archived, own.archived), side(listedRuns.place, own.place)))
        .orderBy(order(listedRuns.place))
        .limit(1)
        .get()?.id;
    return { previous: nearest(lt, desc) ?? null, next: nearest(gt, asc) ?? null };
  }

  filterChoices(archived: boolean): RunFilterChoices {
    const valuesOf = (column: typeof listedRuns.repo | typeof listedRuns.batch): string[] =>
      this.database
        .selectDistinct({ value: column })
        .from(listedRuns)
        .where(and(eq(listedRuns.archived, archived), isNotNull(column)))
        .all()
        .flatMap(({ value }) => value ?? []);
    return { repositories: valuesOf(listedRuns.repo).sort(), batches: valuesOf(listedRuns.batch).sort() };
  }

  private first(condition: SQL | undefined, limit: number): { place: string; summary: string }[] {
    return this.database
      .select({ place: listedRuns.place, summary: runs.summary })
      .from(listedRuns)
      .innerJoin(runs, eq(runs.id, listedRuns.runId))
      .where(condition)
      .orderBy(listedRuns.place)
      .limit(limit)
      .all();
  }
}

function matching(
  { search = '', repo, batch, state, archived = false }: RunFilter,
  withDetail: boolean,
): SQL | undefined {
  const text = withDetail ? sql`${listedRuns.words} || ' ' || ${listedRuns.detail}` : listedRuns.words;
  const words = new Set(search.toLowerCase().match(/\S+/g));
  return and(
    eq(listedRuns.archived, archived),
    repo === undefined ? undefined : eq(listedRuns.repo, repo),
    batch === undefined ? undefined : eq(listedRuns.batch, batch),
    state && eq(listedRuns.state, state),
    ...[...words].map((word) => sql`instr(${text}, ${word}) > 0`),
  );
}
