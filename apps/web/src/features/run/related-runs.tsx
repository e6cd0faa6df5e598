import type { Run, RunSummary } from '@countersign/shared';
import { runHeadline, STATE_LABELS } from '@countersign/shared/wording';
import { useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { toRun } from '../../domain/run-route.ts';
import { runStyle } from '../../domain/status/styles.ts';
import { trpc } from '../../live/client.ts';
import { StatusIcon } from '../../ui/badge.tsx';

/** The runs that this one comes after, and those that come after it. */
export function RelatedRuns({ run: { id, followsUp } }: { run: Run }): ReactNode {
  const { data } = useQuery(trpc.runs.related.queryOptions({ id }));
  return (
    <>
      {followsUp && (
        <p className="truncate text-soft">
          Follows up{' '}
          <Link {...toRun(followsUp.id)} className="link">
            {followsUp.title}
          </Link>
        </p>
      )}
      <RunLinks label="Comes after" runs={data?.dependencies.filter((each) => each.id !== followsUp?.id) ?? []} />
      <RunLinks label="Comes before" runs={data?.dependants ?? []} />
    </>
  );
}

function RunLinks({ label, runs }: { label: string; runs: RunSummary[] }): ReactNode {
  if (runs.length === 0) return null;
  return (
    <nav aria-label={label} className="flex flex-wrap items-center gap-x-3 gap-y-0.5 text-soft">
      {label}
      {runs.map((run) => (
        <span key={run.id} className="flex min-w-0 items-center gap-1.5">
          <StatusIcon {...runStyle(run)} label={run.takenBack ? runHeadline(run) : STATE_LABELS[run.state]} />
          <Link {...toRun(run.id)} className="link max-w-80 truncate">
            {run.title}
          </Link>
        </span>
      ))}
    </nav>
  );
}
