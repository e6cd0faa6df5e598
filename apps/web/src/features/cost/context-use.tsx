import type { AgentCall, TranscriptPage } from '@countersign/shared';
import { useQueries } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../../live/client.ts';
import { timeOfDay } from '../../ui/clock.tsx';
import { Panel } from '../../ui/layout.tsx';
import { type Palette, Plot, type PlotOptions } from '../../ui/plot.tsx';

const ENTRIES_PER_CALL = 1000;
const ONE_MS = 0.001;

type Point = [seconds: number, percent: number | null];

function samplesOf({ entries }: TranscriptPage): Point[] {
  return entries.flatMap(({ at, contextPercent }): Point[] =>
    contextPercent === undefined ? [] : [[Date.parse(at) / 1000, contextPercent]],
  );
}

/** One line for each call, with a gap after it. */
function usePoints(runId: string, calls: AgentCall[]): Point[] {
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
  return calls
    .flatMap(({ endedAt, contextPercent }, index): Point[] => {
      const end = (endedAt ? Date.parse(endedAt) : Date.now()) / 1000;
      return [...(samples[index]?.data ?? []), [end, contextPercent], [end + ONE_MS, null]];
    })
    .sort(([a], [b]) => a - b);
}

export function ContextUse({ runId, calls }: { runId: string; calls: AgentCall[] }): ReactNode {
  const measured = calls.filter(({ contextPercent }) => contextPercent !== null);
  const points = usePoints(runId, measured);
  const peak = Math.round(Math.max(0, ...measured.map(({ contextPercent }) => contextPercent ?? 0)));
  return (
    <Panel
      title="Context use"
      aside={<span className="text-soft text-xs">A writer wraps up at 70%, and starts afresh at 85%</span>}
    >
      {measured.length === 0 ? (
        <p className="p-4 text-soft">No agent of this run has reported how full its context window is.</p>
      ) : (
        <div className="p-2">
          <Plot
            data={[points.map(([time]) => time), points.map(([, percent]) => percent)]}
            options={plotOptions}
            label={`Context use over time. The fullest call ended at ${peak}%.`}
          />
        </div>
      )}
    </Panel>
  );
}

function plotOptions({ color, axis }: Palette): PlotOptions {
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
    series: [{}, { stroke: accent, width: 1.5, points: { show: true, size: 4, fill: accent } }],
  };
}
