import type { Insights } from '@countersign/shared';
import { formatCost, plural } from '@countersign/shared/wording';
import { type ReactNode, useCallback, useMemo, useState } from 'react';
import UPlot from 'uplot';
import { formatLimitUsd } from '../../domain/status/budget-use.ts';
import { Panel } from '../../ui/layout.tsx';
import { Plot, type PlotOptions, type PlotTheme } from '../../ui/plot.tsx';

type Day = Insights['days'][number];

interface Chart {
  title: string;
  /** Later ones are drawn over earlier ones. */
  series: { color: string; name?: string; of(day: Day): number }[];
  tick(value: number): string;
  steps: number[];
  describe(day: Day): string;
}

/** Distances between ticks on axes that count days or runs, which have no fractions. */
const WHOLE_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000];
const DATE = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
const dateOf = (day: Day | undefined): string => (day ? DATE.format(new Date(day.day)) : '');

const CHARTS: Chart[] = [
  {
    title: 'Spend by day',
    series: [{ color: 'accent', of: ({ cost }) => cost.usd ?? 0 }],
    tick: formatLimitUsd,
    steps: [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, ...WHOLE_STEPS],
    describe: ({ cost }) => formatCost(cost),
  },
  {
    title: 'Runs by day',
    series: [
      { color: 'edge', name: 'Not ready', of: ({ runs }) => runs },
      { color: 'good', name: 'Ready', of: ({ ready }) => ready },
    ],
    tick: String,
    steps: WHOLE_STEPS,
    describe: ({ runs, ready }) => `${ready} of ${plural(runs, 'run')} ready`,
  },
];

function optionsFor(chart: Chart, days: Day[], { color, axis }: PlotTheme): PlotOptions {
  const bars = UPlot.paths.bars?.({ size: [0.7, 36] });
  return {
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    padding: [12, 16, 0, 0],
    scales: {
      x: { time: false, range: [-0.5, days.length - 0.5] },
      y: { range: (_, _least, most) => [0, most > 0 ? Math.max(most * 1.05, 0.01) : 1] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 64,
        grid: { show: false },
        incrs: WHOLE_STEPS,
        values: (_, ticks) => ticks.map((index) => dateOf(days[index])),
      },
      { ...axis, size: 52, incrs: chart.steps, values: (_, ticks) => ticks.map(chart.tick) },
    ],
    series: [
      {},
      ...chart.series.map((each) => ({ fill: color(each.color), width: 0, paths: bars, points: { show: false } })),
    ],
  };
}

function Legend({ chart }: { chart: Chart }): ReactNode {
  return chart.series.toReversed().map(
    ({ name, color }) =>
      name && (
        <span key={name} className="flex items-center gap-1.5">
          <span className="size-2 rounded-xs" style={{ background: `var(--color-${color})` }} />
          {name}
        </span>
      ),
  );
}

function DayChart({ chart, days }: { chart: Chart; days: Day[] }): ReactNode {
  const [pointedAt, pointAt] = useState<Day>();
  const data = useMemo(
    (): UPlot.AlignedData => [days.map((_, index) => index), ...chart.series.map(({ of }) => days.map(of))],
    [chart, days],
  );
  const options = useCallback(
    (theme: PlotTheme): PlotOptions => ({
      ...optionsFor(chart, days, theme),
      hooks: { setCursor: [({ cursor }) => pointAt(days[cursor.idx ?? -1])] },
    }),
    [chart, days],
  );
  const aside = (
    <span className="flex gap-3 text-soft text-xs tabular-nums">
      {pointedAt ? `${dateOf(pointedAt)}: ${chart.describe(pointedAt)}` : <Legend chart={chart} />}
    </span>
  );
  return (
    <Panel title={chart.title} aside={aside}>
      <div className="p-2">
        <Plot label={`${chart.title}. The figures are in the table “By day”.`} data={data} options={options} />
      </div>
    </Panel>
  );
}

export default function DayCharts({ days }: { days: Day[] }): ReactNode {
  return CHARTS.map((chart) => <DayChart key={chart.title} chart={chart} days={days} />);
}
