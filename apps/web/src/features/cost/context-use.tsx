import type { AgentCall, TranscriptPage } from '@countersign/shared';
import { useQueries } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import UPlot from 'uplot';
import { api } from '../../live/client.ts';
import { timeOfDay } from '../../ui/clock.tsx';
import { Panel } from '../../ui/layout.tsx';
import { Plot, type PlotOptions, type PlotTheme } from '../../ui/plot.tsx';
import { Notice } from '../../ui/states.tsx';

const ENTRIES_PER_CALL = 1000;

type Point = [seconds: number, percent: number];

/** Every entry of a turn has the same percentage, so only entries where it changes become points. */
function samplesOf({ entries }: TranscriptPage): Point[] {
  return entries
    .flatMap(({ at, contextPercent }): Point[] =>
      contextPercent === undefined ? [] : [[Date.parse(at) / 1000, contextPercent]],
    )
    .filter(([, percent], index, all) => percent !== all[index - 1]?.[1]);
}

/** One series for each call, since reviewers work side by side. */
function useSeries(runId: string, calls: AgentCall[]): { data: UPlot.AlignedData; error: Error | undefined } {
  const samples = useQueries({
    queries: calls.map(({ id, turns, exit }) => ({
      queryKey: ['context-use', runId, id, turns, exit],
      queryFn: async () =>
        samplesOf(
          await api.runs.transcript.query({ id: runId, step: id, offset: -ENTRIES_PER_CALL, limit: ENTRIES_PER_CALL }),
        ),
      staleTime: Number.POSITIVE_INFINITY,
    })),
  });
  const series = calls.map(({ endedAt, contextPercent }, index): UPlot.AlignedData => {
    const points = samples[index]?.data ?? [];
    const end = (endedAt ? Date.parse(endedAt) : Date.now()) / 1000;
    return [
      [...points.map(([time]) => time), end],
      [...points.map(([, percent]) => percent), contextPercent],
    ];
  });
  return { data: UPlot.join(series), error: samples.find(({ error }) => error)?.error ?? undefined };
}

export function ContextUse({ runId, calls }: { runId: string; calls: AgentCall[] }): ReactNode {
  const measured = calls.filter(({ contextPercent }) => contextPercent !== null);
  return (
    <Panel
      title="Context use"
      aside={<span className="text-soft text-xs">A writer wraps up at 70%, and starts afresh at 85%</span>}
    >
      {measured.length === 0 ? (
        <p className="p-4 text-soft">No agent of this run has reported how full its context window is.</p>
      ) : (
        <Chart runId={runId} calls={measured} />
      )}
    </Panel>
  );
}

function Chart({ runId, calls }: { runId: string; calls: AgentCall[] }): ReactNode {
  const { data, error } = useSeries(runId, calls);
  const peak = Math.round(Math.max(0, ...calls.map(({ contextPercent }) => contextPercent ?? 0)));
  return (
    <div className="p-2">
      <Plot
        data={data}
        options={(theme) => plotOptions(theme, calls.length)}
        label={`Context use over time. The fullest call ended at ${peak}%.`}
      />
      {error && (
        <Notice tone="warn" alert>
          Only the end of some calls is shown. {error.message}
        </Notice>
      )}
    </div>
  );
}

function plotOptions({ color, axis }: PlotTheme, calls: number): PlotOptions {
  const accent = color('accent');
  return {
    cursor: { show: false },
    scales: { y: { range: [0, 100] } },
    axes: [
      {
        ...axis,
        size: 28,
        space: 110,
        values: (_, ticks) => ticks.map((seconds) => (seconds % 1 === 0 ? timeOfDay(seconds * 1000) : null)),
      },
      { ...axis, size: 44, splits: [0, 25, 50, 75, 100], values: (_, ticks) => ticks.map((percent) => `${percent}%`) },
    ],
    series: [
      {},
      ...Array.from({ length: calls }, () => ({
        stroke: accent,
        width: 1.5,
        points: { show: true, size: 3, fill: accent },
      })),
    ],
  };
}
