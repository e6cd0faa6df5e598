import type { DigestCounts, RunSummary } from '@countersign/shared';
import { DIGEST_HEADINGS, formatCost, repoName } from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import { createContext, type ReactNode, use } from 'react';
import { toRun } from '../../domain/run-route.ts';
import { STATE_STYLES, WARNING } from '../../domain/status/styles.ts';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';

export type PartName = keyof DigestCounts;

/** Whether the digest has runs of several repositories, so that each run names its own. */
export const SpansRepositories = createContext(false);

const STYLES: Record<PartName, StatusStyle> = {
  needsYou: STATE_STYLES.needs_operator,
  unflagged: STATE_STYLES.ready,
  flagged: WARNING,
  takenBack: WARNING,
  landed: STATE_STYLES.merged,
  atWork: STATE_STYLES.running,
  ended: STATE_STYLES.stopped,
};

interface PartProps {
  name: PartName;
  count: number;
  action?: ReactNode;
  children: ReactNode;
}

/** One part of the digest, which is left out while it has no runs. Its children are list items. */
export function Part({ name, count, action, children }: PartProps): ReactNode {
  if (count === 0) return null;
  return (
    <section id={name} aria-label={DIGEST_HEADINGS[name]} className="card scroll-mt-28 md:scroll-mt-16">
      <div className="flex min-h-11 flex-wrap items-center justify-between gap-x-3 gap-y-1 border-b px-3 py-1.5 sm:px-4">
        <h2 className="flex items-center gap-2 font-semibold">
          <StatusIcon {...STYLES[name]} />
          {DIGEST_HEADINGS[name]} <span className="font-normal text-soft tabular-nums">{count}</span>
        </h2>
        {action}
      </div>
      <ul className="divide-y *:px-3 *:py-2 sm:*:px-4">{children}</ul>
    </section>
  );
}

/** A run's title and its few facts, with what acts on it at the right. */
export function RunLine({ run, children }: { run: RunSummary; children?: ReactNode }): ReactNode {
  return (
    <div data-run={run.id} className="flex items-center gap-x-2">
      <div className="min-w-0 grow sm:flex sm:items-baseline sm:gap-x-2">
        <Link
          {...toRun(run.id)}
          title={run.title}
          className="wrap-anywhere line-clamp-2 font-medium py-0.5 hover:underline sm:line-clamp-1"
        >
          {run.title}
        </Link>
        {use(SpansRepositories) && (
          <p title={run.repo} className="max-w-32 shrink-0 truncate text-soft text-xs">
            {repoName(run.repo)}
          </p>
        )}
        {run.usage.usd !== null && (
          <p className="shrink-0 text-soft text-xs tabular-nums max-sm:hidden">{formatCost(run.usage)}</p>
        )}
      </div>
      {children}
    </div>
  );
}
