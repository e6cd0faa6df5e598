import type { StoredEvent } from '@countersign/shared';
import { eventSentence, formatElapsed, formatSpan } from '@countersign/shared/wording';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { type DisplayedStep, LANES } from '../../domain/status/steps.ts';
import { ESCALATED, eventStyle, FELL_BACK } from '../../domain/status/styles.ts';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { StatusIcon } from '../../ui/badge.tsx';
import { timeOfDay, useNow } from '../../ui/clock.tsx';
import { type Axis, axisOver, rowsOf, type TimeSpan } from './axis.ts';

const ROW_PX = 28;
const percent = (fraction: number): string => `${fraction * 100}%`;

type Bar = DisplayedStep & TimeSpan;

export function Chart({
  runId,
  steps,
  events,
}: {
  runId: string;
  steps: DisplayedStep[];
  events: StoredEvent[];
}): ReactNode {
  const now = useNow(steps.some(({ endedAt }) => endedAt === null));
  const bars = steps.map((step): Bar => {
    const start = Date.parse(step.startedAt);
    return { ...step, start, end: Math.max(start, step.endedAt ? Date.parse(step.endedAt) : now) };
  });
  const operatorActions = events.filter(({ type }) => type === 'operator_action');
  const axis = axisOver([
    ...bars,
    ...operatorActions.map(({ at }) => ({ start: Date.parse(at), end: Date.parse(at) })),
  ]);
  return (
    <section aria-label="Steps over time" className="card overflow-clip">
      <div className="relative">
        <div className="absolute inset-y-0 right-5 left-22 sm:left-28">
          <Grid axis={axis} />
        </div>
        <div className="h-7" />
        {LANES.map((lane) => (
          <StepLane key={lane} name={lane} runId={runId} axis={axis} bars={bars.filter((bar) => bar.lane === lane)} />
        ))}
        <Lane name="Operator" rows={1}>
          {operatorActions.map((action) => (
            <span
              key={action.seq}
              className="absolute flex size-6 -translate-x-1/2 items-center justify-center rounded-full border border-edge bg-card"
              style={{ left: percent(axis.positionOf(Date.parse(action.at))) }}
            >
              <StatusIcon {...eventStyle(action)} label={`${timeOfDay(action.at)}: ${eventSentence(action)}`} />
            </span>
          ))}
        </Lane>
      </div>
    </section>
  );
}

function Grid({ axis }: { axis: Axis }): ReactNode {
  const hasRoomForLabel = (left: number): boolean =>
    left < 0.95 && axis.breaks.every((gap) => left < gap.left - 0.05 || left > gap.left + gap.width);
  return (
    <div aria-hidden className="text-soft text-xs tabular-nums">
      {axis.ticks.map(({ left, ms }, index) => (
        <span
          key={ms}
          className={clsx(
            'absolute inset-y-0 whitespace-nowrap border-line/70 border-l pt-1.5 pl-1',
            index % 2 === 1 && 'max-sm:hidden',
          )}
          style={{ left: percent(left) }}
        >
          {hasRoomForLabel(left) && (ms % 1000 === 0 ? formatSpan(ms) : `${ms / 1000}s`)}
        </span>
      ))}
      {axis.breaks.map(({ left, width, ms }) => (
        <span
          key={left}
          title={`Nothing ran for ${formatSpan(ms)}`}
          className="absolute inset-y-0 overflow-clip whitespace-nowrap border-edge border-x border-dashed bg-inset pt-1.5 text-center"
          style={{ left: percent(left), width: percent(width) }}
        >
          <span className="max-lg:hidden">{formatSpan(ms).split(' ')[0]} wait</span>
        </span>
      ))}
    </div>
  );
}

function Lane({ name, rows, children }: { name: string; rows: number; children: ReactNode }): ReactNode {
  return (
    <div className="relative flex border-t py-1.5 pr-5">
      <span className="w-22 shrink-0 pl-3 text-soft text-xs leading-6 sm:w-28 sm:pl-4">{name}</span>
      <div className="relative grow" style={{ height: rows * ROW_PX - 4 }}>
        {children}
      </div>
    </div>
  );
}

function StepLane({ name, runId, axis, bars }: { name: string; runId: string; axis: Axis; bars: Bar[] }): ReactNode {
  const rows = rowsOf(bars);
  return (
    <Lane name={name} rows={Math.max(0, ...rows) + 1}>
      {bars.map(({ id, label, outcome, style, call, start, end }, index) => {
        const description = `${label}${call ? ` by ${call.agent}` : ''}: ${outcome}, ${formatElapsed(end - start)}`;
        const left = axis.positionOf(start);
        return (
          <TabLink
            key={id}
            runId={runId}
            tab="transcript"
            step={id}
            title={description}
            data-tone={name === 'Workspace' && style.tone === 'good' ? 'neutral' : style.tone}
            className="@container absolute h-6 min-w-1 overflow-clip rounded border border-tone/40 bg-[color-mix(in_srgb,var(--tone)_12%,var(--color-card))] hover:border-tone"
            style={{
              top: (rows[index] ?? 0) * ROW_PX,
              left: percent(left),
              width: `calc(${percent(axis.positionOf(end) - left)} - 1px)`,
            }}
          >
            <span className="sr-only">{description}</span>
            <span aria-hidden className="@max-[1.25rem]:hidden flex h-full items-center gap-1 px-1 text-xs">
              {call?.escalated && <StatusIcon {...ESCALATED} />}
              {call?.fallbackFrom && <StatusIcon {...FELL_BACK} label={`Standing in for ${call.fallbackFrom}`} />}
              <style.icon className="size-3 text-tone" />
              <span className="@max-[4rem]:hidden truncate">
                {label} <span className="@max-[9rem]:hidden text-soft">{call?.agent}</span>
              </span>
            </span>
          </TabLink>
        );
      })}
    </Lane>
  );
}
