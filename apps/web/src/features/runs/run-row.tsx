import type { Action, RunState, RunSummary } from '@countersign/shared';
import { flagLabels, repoName, runHeadline, STAGE_LABELS, STATE_LABELS } from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import clsx from 'clsx';
import { memo, type ReactNode } from 'react';
import { ActionButton, MoreActions, useActions } from '../../domain/actions/buttons.tsx';
import { toRun } from '../../domain/run-route.ts';
import { AgentName, LiveActivity } from '../../domain/status/activity.tsx';
import { useBudgetUse } from '../../domain/status/budget-use.ts';
import { currentPhase, PhaseBar, RoundsUsed } from '../../domain/status/progress.tsx';
import { ForgeLink } from '../../domain/status/pull-request.tsx';
import { runStyle } from '../../domain/status/styles.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { Ago, Countdown } from '../../ui/clock.tsx';
import { Meter } from '../../ui/meter.tsx';
import { MarkdownExcerpt } from '../../ui/text.tsx';

const INLINE_ACTIONS: Record<Exclude<RunState, 'needs_operator'>, Action[]> = {
  queued: ['prioritize'],
  running: ['extend', 'stop'],
  waiting: ['extend', 'stop'],
  paused: ['hand-back', 'resume'],
  ready: ['merge'],
  merged: ['archive'],
  stopped: ['resume'],
  rejected: ['archive'],
};

interface RunRowProps {
  run: RunSummary;
  selected: boolean;
  onFocus(id: string): void;
  onSelect?(ids: string[], selected: boolean): void;
}

export const RunRow = memo(function RunRow({ run, selected, onFocus, onSelect }: RunRowProps): ReactNode {
  return (
    <article
      aria-label={run.title}
      data-run={run.id}
      onFocus={() => onFocus(run.id)}
      className={clsx(
        'flex gap-3 px-3 py-2 hover:bg-page',
        selected && 'bg-accent/5',
        'has-[a:focus-visible]:bg-page has-[a:focus-visible]:shadow-[inset_2px_0_var(--color-accent)]',
      )}
    >
      {onSelect && (
        <input
          type="checkbox"
          aria-label={`Select ${run.title}`}
          className="mt-[3px] size-3.5 shrink-0"
          checked={selected}
          onChange={(event) => onSelect([run.id], event.target.checked)}
        />
      )}
      <div className="grid min-w-0 grow grid-cols-[minmax(0,1fr)_auto] items-center gap-x-4 gap-y-2 lg:grid-cols-[minmax(0,1fr)_5.75rem_7.25rem_8rem_11rem]">
        <div className="min-w-0 max-lg:col-span-2">
          <div className="relative flex items-baseline gap-x-2 pl-5.5 max-lg:flex-wrap">
            <StatusIcon {...runStyle(run)} label={STATE_LABELS[run.state]} className="absolute top-[3px] left-0" />
            <Link
              {...toRun(run.id)}
              title={run.title}
              className="min-w-0 font-medium outline-none hover:underline focus-visible:underline max-lg:line-clamp-2 lg:truncate"
            >
              {run.title}
            </Link>
            <span title={run.repo} className="max-w-28 shrink-0 truncate text-soft text-xs">
              {repoName(run.repo)}
            </span>
            <span className="self-center text-xs empty:hidden">
              <ForgeLink run={run} />
            </span>
          </div>
          <div className="flex min-h-5 items-center pl-5.5 text-xs">
            <StatusLine run={run} />
          </div>
        </div>
        <div className="flex min-w-0 items-center gap-3 text-xs max-lg:col-span-2 max-lg:pl-5.5 lg:contents">
          <div className="lg:space-y-1.5 lg:pt-1.5">
            <PhaseBar run={run} />
            <div className="truncate text-soft max-lg:hidden">
              {run.state === 'running' ? STAGE_LABELS[run.stage] : currentPhase(run)}
            </div>
          </div>
          <div className="flex min-w-0 gap-x-3 gap-y-1 lg:flex-col">
            <AgentName run={run} />
            <RoundsUsed rounds={run.rounds} />
          </div>
        </div>
        <Budgets run={run} />
        <RowActions run={run} />
      </div>
    </article>
  );
});

function StatusLine({ run }: { run: RunSummary }): ReactNode {
  if (run.state === 'running' && !run.stopping) return <LiveActivity run={run} />;
  if (run.state === 'paused' && run.liveSteps.length > 0 && run.takenOverBy === null)
    return (
      <>
        <span className="mr-2 shrink-0 text-soft">Pauses after this step</span>
        <LiveActivity run={run} />
      </>
    );
  if (run.state === 'needs_operator')
    return (
      <p title={run.detail ?? undefined} className="line-clamp-2 text-warn">
        {run.reason === 'agent_blocked' && run.detail ? (
          <MarkdownExcerpt>{run.detail}</MarkdownExcerpt>
        ) : (
          runHeadline(run)
        )}
      </p>
    );
  if (run.state === 'ready' && (run.mergeObstacle || run.flags.length > 0)) return <WhyLook run={run} />;
  const detailNamesTheWait =
    run.reason === 'dependency' || run.reason === 'forge_checks' || (run.state === 'queued' && run.stage === 'deliver');
  return (
    <p title={run.detail ?? undefined} className="truncate text-soft">
      <span>{(detailNamesTheWait && run.detail?.replace(/\.$/, '')) || runHeadline(run)}</span>
      {' · '}
      {run.resumeAt ? (
        <>
          resumes in <Countdown until={run.resumeAt} />
        </>
      ) : (
        <Ago at={run.updatedAt} />
      )}
    </p>
  );
}

function WhyLook({ run }: { run: RunSummary }): ReactNode {
  const reasons = [...flagLabels(run), ...(run.mergeObstacle ? [`Not merged: ${run.mergeObstacle}`] : [])];
  const details = [...run.flags.map(({ text }) => text), run.detail].join('\n');
  return (
    <p title={details} className="line-clamp-3 text-soft lg:line-clamp-2">
      <span className="text-warn">{reasons.join(' · ')}</span>
      {!reasons.includes(runHeadline(run)) && ` · ${runHeadline(run)}`}
    </p>
  );
}

function Budgets({ run }: { run: RunSummary }): ReactNode {
  const { usd, time } = useBudgetUse(run);
  return (
    <div className="space-y-1 text-xs tabular-nums max-lg:pl-5.5">
      {Object.entries({ Cost: usd, 'Working time': time }).map(([name, { used, limit, fraction }]) => (
        <div key={name} title={name} className="flex items-center gap-2 whitespace-nowrap">
          <Meter fraction={fraction} className="w-7 max-sm:hidden" />
          <span className="truncate">
            {used}
            {limit && <span className="text-soft"> / {limit}</span>}
          </span>
        </div>
      ))}
    </div>
  );
}

function RowActions({ run }: { run: RunSummary }): ReactNode {
  const actions = useActions(run);
  const inline =
    run.state === 'needs_operator'
      ? actions.slice(0, 1)
      : INLINE_ACTIONS[run.state].filter((action) => actions.includes(action));
  return (
    <div className="flex items-center justify-end gap-1">
      {inline.map((action) => (
        <ActionButton
          key={action}
          run={run}
          action={action}
          small
          variant={run.state === 'needs_operator' ? 'primary' : 'plain'}
        />
      ))}
      <div className="size-7 shrink-0">
        <MoreActions run={run} actions={actions.filter((action) => !inline.includes(action))} small />
      </div>
    </div>
  );
}
