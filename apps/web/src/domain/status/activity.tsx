import { durationToMs, type RunSummary } from '@countersign/shared';
import { formatSpan, STAGE_LABELS } from '@countersign/shared/wording';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { useHeartbeats } from '../../live/runs.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { useNow } from '../../ui/clock.tsx';
import { ESCALATED, FELL_BACK } from './styles.ts';

const QUIET_MS = 60_000;

/** A live step's last tool call, turning amber once it has been silent for a minute, or half the idle limit. */
export function LiveActivity({ run }: { run: RunSummary }): ReactNode {
  const heartbeat = useHeartbeats(run).at(-1);
  const now = useNow();
  const idleMs = heartbeat ? heartbeat.idleMs + now - heartbeat.receivedAt : 0;
  const isQuiet = idleMs > Math.min(QUIET_MS, run.budget.idle ? durationToMs(run.budget.idle) / 2 : QUIET_MS);
  return (
    <span className="flex min-w-0 items-center gap-1.5 text-soft text-xs">
      <span
        className={clsx('size-1.5 shrink-0 rounded-full', isQuiet ? 'bg-warn' : 'bg-accent motion-safe:animate-pulse')}
      />
      {isQuiet && <span className="shrink-0 text-warn tabular-nums">Quiet for {formatSpan(idleMs)}</span>}
      <span className={clsx('truncate', heartbeat?.lastTool && 'font-mono')}>
        {heartbeat?.lastTool ?? `${STAGE_LABELS[run.stage]}…`}
      </span>
    </span>
  );
}

export function AgentName({ run }: { run: RunSummary }): ReactNode {
  return (
    <span className="inline-flex min-w-0 max-w-full items-center gap-1">
      <span className={clsx('truncate', !run.agent && 'text-soft')} title={run.agent ?? undefined}>
        {run.agent ?? 'No agent yet'}
      </span>
      {run.escalated && <StatusIcon {...ESCALATED} label="Escalated to the complex tier" />}
      {run.fellBack && <StatusIcon {...FELL_BACK} label="Fell back from another agent" />}
    </span>
  );
}
