import { MIN_SAMPLE, type Mode, type Pairing } from '@countersign/shared';
import { costOf } from './cost.ts';
import { type Counts, NO_REVIEWER, type Outcome, rowsOn, type SumRow, type Sums } from './sums.ts';

/** With more of its calls unpriced than this, a pairing would look cheaper than it is. */
const MOST_UNPRICED = 0.05;
const SHARED_FIGURES = ['priced', 'unpriced', 'understated', 'estimated', 'microUsd', 'workingMs'] as const;

type ReadyFigures = Pick<Pairing, 'runs' | 'ready' | 'costPerReadyRun' | 'msPerReadyRun'>;

/** Runs that never became ready were paid for too, so their cost and time are shared among those that did. */
export function readyFiguresOf(line: Counts<Outcome>): ReadyFigures {
  const { runs = 0, ready = 0, workingMs = 0 } = line;
  return {
    runs,
    ready,
    costPerReadyRun: ready > 0 ? costOf(line, ready) : null,
    msPerReadyRun: ready > 0 ? Math.round(workingMs / ready) : null,
  };
}

/** A pairing also bears its share of what its writer spent on runs that failed before any review. */
function withEarlyFailures(line: SumRow<'pairing'>, writers: SumRow<'writer'>[]): SumRow<'pairing'> {
  const [writer, reviewer, mode] = line.subject;
  const failures = writers.find(({ subject }) => subject[0] === writer && subject[1] === mode);
  if (reviewer === NO_REVIEWER || !failures?.reviewed) return line;
  const share = (line.runs ?? 0) / failures.reviewed;
  const charged = { ...line };
  for (const figure of SHARED_FIGURES) charged[figure] = (line[figure] ?? 0) + share * (failures[figure] ?? 0);
  return charged;
}

/** Work that nobody reviewed is cheaper for that alone, so it is not compared. */
const isComparable = ({ subject, ready = 0, priced = 0, unpriced = 0 }: SumRow<'pairing'>): boolean =>
  subject[1] !== NO_REVIEWER && ready >= MIN_SAMPLE && priced > 0 && unpriced <= MOST_UNPRICED * (priced + unpriced);

const price = ({ microUsd = 0, ready = 1 }: SumRow<'pairing'>): number => Math.round(microUsd / ready);

/** A planned run is many tasks' work, so only pairings of one mode are compared. */
function rankOf(line: SumRow<'pairing'>, lines: SumRow<'pairing'>[]): number | null {
  const rivals = lines.filter((other) => isComparable(other) && other.subject[2] === line.subject[2]);
  if (!rivals.includes(line) || rivals.length < 2) return null;
  return rivals.filter((rival) => price(rival) < price(line)).length + 1;
}

/** The ranked ones first, then the most used, and last the runs that nobody reviewed. */
export function pairingsOf(sums: Sums): Pairing[] {
  const writers = rowsOn(sums, 'writer');
  const lines = rowsOn(sums, 'pairing').map((line) => withEarlyFailures(line, writers));
  const pairings = lines.map((line): Pairing => {
    const [writer, reviewer, mode] = line.subject as [string, string, Mode];
    const { approvals = 0, rounds = 0, runs = 1 } = line;
    const counts = { ...readyFiguresOf(line), firstRoundApprovals: approvals, roundsPerRun: rounds / runs };
    return { writer, reviewer: reviewer === NO_REVIEWER ? null : reviewer, mode, ...counts, rank: rankOf(line, lines) };
  });
  const place = ({ rank }: Pairing): number => rank ?? lines.length + 1;
  const unreviewed = ({ reviewer }: Pairing): number => Number(reviewer === null);
  return pairings.sort((a, b) => place(a) - place(b) || unreviewed(a) - unreviewed(b) || b.runs - a.runs);
}
