// The insights as tables of words, so that the dashboard and the command line say the same.

import { type Cost, type Insights, MIN_SAMPLE, type Pairing } from '../views/insights.ts';
import { formatCost, formatSpan, formatTokens } from './format.ts';
import { OUTCOME_LABELS, REASON_LABELS, RETRY_LABELS, ROLE_LABELS } from './labels.ts';

export interface FigureTable {
  title: string;
  /** How to read it. */
  note?: string;
  /** What to say in place of no rows. */
  empty: string;
  headings: string[];
  /** `weight`, from 0 to 1, is the length of a bar for the row's main figure. */
  rows: { cells: string[]; weight?: number }[];
}

const NONE = '–';
const whole = (count: number): string => count.toLocaleString('en-US');
const cost = (amount: Cost | null): string => (amount ? formatCost(amount) : NONE);
const span = (ms: number | null): string => (ms === null ? NONE : formatSpan(ms));

/** A percentage of a handful would claim more than is known. */
function share(hits: number, cases: number): string {
  return cases < MIN_SAMPLE ? `${hits} of ${cases}` : `${whole(hits)} (${Math.round((100 * hits) / cases)}%)`;
}

function weighed<Row>(rows: Row[], size: (row: Row) => number, cells: (row: Row) => string[]): FigureTable['rows'] {
  const largest = rows.reduce((most, row) => Math.max(most, size(row)), 0);
  return rows.map((row) => ({ cells: cells(row), ...(largest > 0 && { weight: size(row) / largest }) }));
}

export function headlineFigures({ totals }: Insights): [label: string, figure: string][] {
  return [
    ['Runs', whole(totals.runs)],
    ['Ready', totals.runs > 0 ? share(totals.ready, totals.runs) : NONE],
    ['Spend', cost(totals.cost)],
    ['Cost per ready run', cost(totals.costPerReadyRun)],
    ['Lost to quotas', span(totals.quotaWaitMs)],
    ['Waiting for operators', span(totals.operatorWaitMs)],
  ];
}

const pairingCells = (pairing: Pairing): string[] => [
  `${pairing.writer} → ${pairing.reviewer ?? 'not reviewed'}${pairing.mode === 'direct' ? '' : ` (${pairing.mode})`}`,
  pairing.rank === null ? NONE : String(pairing.rank),
  whole(pairing.runs),
  cost(pairing.costPerReadyRun),
  pairing.reviewer === null ? NONE : share(pairing.firstRoundApprovals, pairing.runs),
  pairing.reviewer === null ? NONE : pairing.roundsPerRun.toFixed(1),
  share(pairing.ready, pairing.runs),
  span(pairing.msPerReadyRun),
];

const pairings = (insights: Insights): FigureTable => ({
  title: 'Writers and reviewers',
  note: `Ranked by cost per ready run, once two pairings each have ${MIN_SAMPLE} ready runs of known cost. Cost and time include the writer's runs that failed before review.`,
  empty: 'No code was written.',
  headings: [
    'Writer → reviewer',
    'Rank',
    'Runs',
    'Cost per ready run',
    'Approved at once',
    'Rounds',
    'Ready',
    'Time per ready run',
  ],
  rows: insights.pairings.map((pairing) => ({ cells: pairingCells(pairing) })),
});

const rounds = (insights: Insights): FigureTable => ({
  title: 'What each round achieved',
  note: "A round's cost includes the rework before it.",
  empty: 'No round of review was held.',
  headings: ['Round', 'Held', 'Passed', 'Findings raised', 'Resolved', 'Cost each'],
  rows: insights.rounds.map(({ round, held, passed, findingsRaised, findingsResolved, costPerRound }) => ({
    cells: [
      `Round ${round}`,
      whole(held),
      share(passed, held),
      whole(findingsRaised),
      whole(findingsResolved),
      cost(costPerRound),
    ],
  })),
});

const escalations = (insights: Insights): FigureTable => ({
  title: 'What escalation achieved',
  note: 'Cost is counted from the escalation on.',
  empty: 'No run was escalated.',
  headings: ['Escalated', 'Runs', 'Passed next', 'Ready', 'Cost each'],
  rows: insights.escalations.map(({ role, runs, passedNext, ready, costPerRun }) => ({
    cells: [ROLE_LABELS[role], whole(runs), share(passedNext, runs), share(ready, runs), cost(costPerRun)],
  })),
});

const adjudications = (insights: Insights): FigureTable => ({
  title: 'Adjudication',
  empty: 'No run needed an adjudicator.',
  headings: ['Outcome', 'Times', 'Overruled by an operator'],
  rows: insights.adjudications.map(({ outcome, count, overruled }) => {
    const isRuling = outcome === 'cleared' || outcome === 'rejected';
    return { cells: [OUTCOME_LABELS[outcome], whole(count), isRuling ? share(overruled, count) : NONE] };
  }),
});

const families = (insights: Insights): FigureTable => ({
  title: 'Same family or another',
  empty: 'No code was reviewed.',
  headings: ['Reviewer', 'First looks', 'Approved', 'Findings each'],
  rows: insights.families.map(({ relation, reviews, firstRoundApprovals, findings }) => ({
    cells: [
      relation === 'same' ? "The writer's family" : 'Another family',
      whole(reviews),
      share(firstRoundApprovals, reviews),
      (findings / reviews).toFixed(1),
    ],
  })),
});

type Spend = Omit<Insights['spendByRole'][number], 'role'>;

const tokens = ({ inputTokens, outputTokens, cost }: Spend): string =>
  inputTokens + outputTokens === 0 && (cost.partial || cost.usd) ? 'unknown' : formatTokens(inputTokens + outputTokens);

const spend = <Row extends Spend>(by: string, rows: Row[], name: (row: Row) => string): FigureTable => ({
  title: `Spend by ${by.toLowerCase()}`,
  empty: 'No agent was called.',
  headings: [by, 'Calls', 'Tokens', 'Cost'],
  rows: weighed(
    rows,
    (row) => row.cost.usd ?? 0,
    (row) => [name(row), whole(row.calls), tokens(row), cost(row.cost)],
  ),
});

const days = (insights: Insights): FigureTable => ({
  title: 'By day',
  empty: 'Nothing happened.',
  headings: ['Day', 'Runs', 'Ready', 'Spend'],
  rows: insights.days
    .filter((day) => day.runs > 0 || day.cost.usd !== null || day.cost.partial)
    .map((day) => ({ cells: [day.day, whole(day.runs), whole(day.ready), cost(day.cost)] })),
});

const retries = (insights: Insights): FigureTable => ({
  title: 'Retries',
  empty: 'Nothing had to be done again.',
  headings: ['Cause', 'Times'],
  rows: weighed(
    insights.retries,
    ({ count }) => count,
    ({ category, count }) => [RETRY_LABELS[category], whole(count)],
  ),
});

const waits = (insights: Insights): FigureTable => ({
  title: 'Time lost to waiting',
  empty: 'No run had to wait.',
  headings: ['Cause', 'Times', 'In all'],
  rows: weighed(
    insights.waits,
    ({ ms }) => ms,
    ({ cause, count, ms }) => [
      cause === 'queued' ? 'Waiting for a slot' : REASON_LABELS[cause],
      whole(count),
      span(ms),
    ],
  ),
});

export const INSIGHT_TABLES = {
  pairings,
  rounds,
  escalations,
  adjudications,
  families,
  roles: ({ spendByRole }) => spend('Role', spendByRole, ({ role }) => ROLE_LABELS[role]),
  models: ({ spendByModel }) => spend('Model', spendByModel, ({ model }) => model),
  retries,
  waits,
  days,
} satisfies Record<string, (insights: Insights) => FigureTable>;

export const hasFigures = ({ totals, spendByRole, waits }: Insights): boolean =>
  totals.runs + spendByRole.length + waits.length > 0;
