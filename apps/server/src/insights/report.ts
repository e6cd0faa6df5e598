import { setImmediate as yieldToRequests } from 'node:timers/promises';
import { type Insights, type InsightsRequest, QuestionReason, type Role, type WaitCause } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import type { Tallies } from '../store/derived/tallies.ts';
import { costOf } from './cost.ts';
import { daysUntil, localDay } from './days.ts';
import { type Figures, hintsFrom } from './hints.ts';
import { pairingsOf, readyFiguresOf } from './pairings.ts';
import { addSums, type Counts, rowsOn, type Spent, type SumRow, type Sums } from './sums.ts';

/** Other work gets its turn after this many days have been added up. */
const DAYS_AT_ONCE = 31;
const FIRST_DAY = '1970-01-01';

type Row<Key extends keyof Insights> = Insights[Key] extends (infer Item)[] ? Item : never;

function spentIn(sums: Sums): Counts<Spent> {
  const total: Sums = {};
  for (const { subject: _, ...counts } of rowsOn(sums, 'role')) addSums(total, { all: counts });
  return total.all ?? {};
}

const dearestFirst = (a: Counts<Spent>, b: Counts<Spent>): number =>
  (b.microUsd ?? 0) - (a.microUsd ?? 0) || (b.calls ?? 0) - (a.calls ?? 0);

function spendOf(line: SumRow<'role' | 'model'>): Omit<Row<'spendByRole'>, 'role'> {
  const { calls = 0, inputTokens = 0, outputTokens = 0 } = line;
  return { calls, inputTokens, outputTokens, cost: costOf(line) };
}

function roundOf(line: SumRow<'round'>): Row<'rounds'> {
  const { subject, held = 0, passed = 0, raised = 0, resolved = 0 } = line;
  const round = Number(subject[0]);
  const costPerRound = round === 1 ? null : costOf(line, held);
  return { round, held, passed, findingsRaised: raised, findingsResolved: resolved, costPerRound };
}

function reviewFigures(sums: Sums): Pick<Figures, 'rounds' | 'escalations' | 'adjudications' | 'families'> {
  return {
    rounds: rowsOn(sums, 'round')
      .map(roundOf)
      .sort((a, b) => a.round - b.round),
    escalations: rowsOn(sums, 'escalation').map((line) => {
      const { subject, runs = 0, passedNext = 0, ready = 0 } = line;
      return { role: subject[0] as Role, runs, passedNext, ready, costPerRun: costOf(line, runs) };
    }),
    adjudications: rowsOn(sums, 'adjudication').map(({ subject, count = 0, overruled = 0 }) => ({
      outcome: subject[0] as Row<'adjudications'>['outcome'],
      count,
      overruled,
    })),
    families: rowsOn(sums, 'family').map(({ subject, reviews = 0, approvals = 0, findings = 0 }) => ({
      relation: subject[0] as Row<'families'>['relation'],
      reviews,
      firstRoundApprovals: approvals,
      findings,
    })),
  };
}

function figuresOf(sums: Sums): Figures {
  const [runs = { subject: [] }] = rowsOn(sums, 'runs');
  const waits = rowsOn(sums, 'wait')
    .map(({ subject, count = 0, ms = 0 }) => ({ cause: subject[0] as WaitCause, count, ms }))
    .sort((a, b) => b.ms - a.ms);
  const waited = (causes: WaitCause[]): number =>
    waits.reduce((total, { cause, ms }) => total + (causes.includes(cause) ? ms : 0), 0);
  return {
    totals: {
      ...readyFiguresOf(runs),
      cost: costOf(spentIn(sums)),
      workingMs: runs.workingMs ?? 0,
      quotaWaitMs: waited(['provider_reset']),
      operatorWaitMs: waited(QuestionReason.options),
    },
    pairings: pairingsOf(sums),
    ...reviewFigures(sums),
    spendByRole: rowsOn(sums, 'role')
      .sort(dearestFirst)
      .map((line) => ({ role: line.subject[0] as Role, ...spendOf(line) })),
    spendByModel: rowsOn(sums, 'model')
      .sort(dearestFirst)
      .map((line) => ({ model: line.subject[0] as string, ...spendOf(line) })),
    retries: rowsOn(sums, 'retry')
      .map(({ subject, count = 0 }) => ({ category: subject[0] as Row<'retries'>['category'], count }))
      .sort((a, b) => b.count - a.count),
    waits,
  };
}

function dayOf(day: string, sums: Sums): Row<'days'> {
  const [{ runs = 0, ready = 0 } = {}] = rowsOn(sums, 'runs');
  return { day, runs, ready, cost: costOf(spentIn(sums)) };
}

/** Its work grows with the days of the period, not with the runs in them. */
export async function reportInsights(
  tallies: Tallies,
  request: InsightsRequest,
  now: number,
): Promise<Omit<Insights, 'uncounted'>> {
  const { repo, until = localDay(now) } = request;
  if (until < FIRST_DAY) throw new Refusal('invalid', `until: ${until} is before ${FIRST_DAY}.`);
  const period = daysUntil(until, request.days);
  const total: Sums = {};
  const days: Insights['days'] = [];
  for (let start = 0; start < period.length; start += DAYS_AT_ONCE) {
    if (start > 0) await yieldToRequests();
    const part = period.slice(start, start + DAYS_AT_ONCE);
    const sumsByDay = tallies.sumsByDay(repo, part[0] ?? until, part.at(-1) ?? until);
    for (const sums of sumsByDay.values()) addSums(total, sums);
    days.push(...part.map((day) => dayOf(day, sumsByDay.get(day) ?? {})));
  }
  const figures = figuresOf(total);
  return {
    repo: repo ?? null,
    from: period[0] ?? until,
    until,
    repositories: tallies.repositories(),
    ...figures,
    days,
    hints: hintsFrom(figures),
  };
}
