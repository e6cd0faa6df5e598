import type { RunSummary } from '@countersign/shared';
import { heartbeatFigures, heartbeatWarning, STAGE_LABELS } from '@countersign/shared/wording';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { connection } from '../../live/connection.ts';
import type { ReceivedHeartbeat } from '../../live/run-cache.ts';
import { useHeartbeats } from '../../live/runs.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { useNow } from '../../ui/clock.tsx';
import { ESCALATED, FELL_BACK } from './styles.ts';

interface LiveStep {
  beat: ReceivedHeartbeat;
  warning: string | null;
  figures: string[];
}

function useLiveSteps(run: RunSummary): LiveStep[] {
  const now = useNow(run.liveSteps.length > 0);
  // Without a connection no beat can arrive, which is no fault of the runner's.
  const isConnected = useStore(connection) === 'live';
  return useHeartbeats(run)
    .map((beat) => ({
      beat,
      warning: isConnected ? heartbeatWarning(beat, now - beat.madeAt) : null,
      figures: heartbeatFigures(beat, now - beat.madeAt),
    }))
    .sort((a, b) => run.liveSteps.indexOf(a.beat.stepId) - run.liveSteps.indexOf(b.beat.stepId));
}

function Activity({ run, step }: { run: RunSummary; step: LiveStep | undefined }): ReactNode {
  const lastTool = step?.beat.lastTool;
  return (
    <span title={step?.figures.join(' · ')} className="flex min-w-0 items-center gap-1.5 text-soft text-xs">
      <span
        className={clsx(
          'size-1.5 shrink-0 rounded-full',
          step?.warning ? 'bg-warn' : 'bg-accent motion-safe:animate-pulse',
        )}
      />
      {step && step.beat.try > 1 && <span className="shrink-0">Try {step.beat.try}</span>}
      {step?.warning ? (
        <span className="truncate text-warn tabular-nums">{step.warning}</span>
      ) : (
        <span className={clsx('truncate', lastTool && 'font-mono')}>{lastTool ?? `${STAGE_LABELS[run.stage]}…`}</span>
      )}
    </span>
  );
}

/** One line for a run at work: what is wrong with a live step, or else the last tool call. */
export function LiveActivity({ run }: { run: RunSummary }): ReactNode {
  const steps = useLiveSteps(run);
  return <Activity run={run} step={steps.find(({ warning }) => warning) ?? steps.at(-1)} />;
}

/** Each live step with the figures of its latest heartbeat. */
export function LiveSteps({ run }: { run: RunSummary }): ReactNode {
  const steps = useLiveSteps(run);
  if (steps.length === 0) return null;
  return (
    <ul aria-label="Heartbeats" className="space-y-1.5 text-soft text-xs">
      {steps.map(({ beat, warning, figures }) => (
        <li key={beat.stepId} className="min-w-0 space-y-0.5">
          {beat.lastTool && <p className="truncate font-mono">{beat.lastTool}</p>}
          {warning && <p className="text-warn tabular-nums">{warning}</p>}
          <p className="tabular-nums">
            <span className="font-medium text-ink">{beat.agent ?? STAGE_LABELS[beat.stage]}</span> {figures.join(' · ')}
          </p>
        </li>
      ))}
    </ul>
  );
}

export function AgentName({ run }: { run: RunSummary }): ReactNode {
  return (
    <span className="inline-flex min-w-0 max-w-full items-center gap-1">
      <span className={clsx('truncate', !run.agent && 'text-soft')} title={run.agent ?? undefined}>
        {run.agent ?? 'No agent yet'}
      </span>
      {run.agentEscalated && <StatusIcon {...ESCALATED} label="Took over on escalation" />}
      {run.agentStandsInFor && <StatusIcon {...FELL_BACK} label={`Standing in for ${run.agentStandsInFor}`} />}
    </span>
  );
}
