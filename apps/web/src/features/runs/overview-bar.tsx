import type { AgentView } from '@countersign/shared';
import { agentStatusLabel, EXIT_LABELS, formatCost, plural } from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { AssumedCost } from '../../domain/status/assumed-cost.tsx';
import { formatLimitUsd } from '../../domain/status/budget-use.ts';
import { agentStyle } from '../../domain/status/styles.ts';
import { overview } from '../../live/connection.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { Countdown } from '../../ui/clock.tsx';
import { Stat } from '../../ui/layout.tsx';

const CELL = 'px-3 py-2.5 sm:px-4';
const FIGURE = 'font-semibold text-xl tabular-nums tracking-tight';

export function OverviewBar(): ReactNode {
  const now = useStore(overview);
  if (!now) return <div className="card h-17 motion-safe:animate-pulse max-md:h-33" />;
  return (
    <dl className="card grid grid-cols-3 md:grid-cols-[repeat(3,minmax(10rem,max-content))_1fr]">
      <Stat label="Need you" className={CELL}>
        <span className={clsx(FIGURE, now.needsOperator > 0 && 'text-warn')}>{now.needsOperator}</span>
      </Stat>
      <Stat label="Working" className={clsx(CELL, 'border-l')}>
        <span className={FIGURE}>{now.working}</span>{' '}
        <span className="text-soft">
          <span className="sm:hidden">of {now.slots}</span>
          <span className="max-sm:hidden">
            of {plural(now.slots, 'slot')}
            {now.queued > 0 && `, ${now.queued} queued`}
          </span>
        </span>
      </Stat>
      <Stat label="Spent today" className={clsx(CELL, 'border-l')}>
        <span className={FIGURE}>
          {formatCost({ usd: now.spentTodayUsd || null, partial: now.spentTodayPartial, estimated: false })}
        </span>{' '}
        {now.dailyUsd !== null && (
          <>
            <span className="whitespace-nowrap text-soft">of {formatLimitUsd(now.dailyUsd)}</span>
            <AssumedCost usd={now.assumedTodayUsd} />
          </>
        )}
      </Stat>
      <Stat label="Agents" className={clsx(CELL, 'max-md:col-span-3 max-md:border-t md:border-l')}>
        <Link
          to="/agents"
          className="flex min-h-7 flex-wrap items-center gap-x-4 gap-y-0.5 max-sm:grid max-sm:grid-cols-2 max-sm:items-start"
        >
          {now.agents.length === 0 && <span className="text-warn">None was found</span>}
          {now.agents.map((agent) => (
            <AgentHealth key={agent.name} agent={agent} />
          ))}
        </Link>
      </Stat>
    </dl>
  );
}

function AgentHealth({ agent }: { agent: AgentView }): ReactNode {
  const { name, status, until, cause } = agent;
  return (
    <span data-tone={agentStyle(agent).tone} className="flex min-w-0 flex-wrap items-center gap-x-1.5">
      <StatusIcon {...agentStyle(agent)} label={agentStatusLabel(agent)} />
      {name}
      {status !== 'ready' && (
        <span className="text-tone text-xs max-sm:w-full max-sm:pl-5">
          {until ? (
            <>
              back in <Countdown until={until} />
            </>
          ) : (
            cause && EXIT_LABELS[cause]
          )}
        </span>
      )}
    </span>
  );
}
