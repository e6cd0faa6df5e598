import type { Run } from '@countersign/shared';
import {
  agentName,
  BUDGET_LABELS,
  basisLabel,
  lowerFirst,
  runHeadline,
  STAGE_LABELS,
  shortHash,
  waivedIds,
  whyNotLanded,
} from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { LiveSteps } from '../../domain/status/activity.tsx';
import { AssumedCost } from '../../domain/status/assumed-cost.tsx';
import { type LimitUse, useBudgetUse } from '../../domain/status/budget-use.ts';
import { PhaseList } from '../../domain/status/progress.tsx';
import { useAwaitsIntake } from '../../live/intake.ts';
import { Countdown } from '../../ui/clock.tsx';
import { Stat } from '../../ui/layout.tsx';
import { Meter } from '../../ui/meter.tsx';
import { TextWithCode } from '../../ui/text.tsx';

function workingSentence(run: Run): string {
  const agents = run.steps
    .filter(({ exit }) => exit === null)
    .map(({ agent, fallbackFrom }) => agentName({ agent, standsInFor: fallbackFrom }));
  if (agents.length === 0) return `${STAGE_LABELS[run.stage]}.`;
  const subject = run.planning ? 'the plan' : shortHash(run.head);
  const doing = run.stage === 'review' ? `reviewing ${subject}` : lowerFirst(STAGE_LABELS[run.stage]);
  return `${agents.join(' and ')} ${agents.length > 1 ? 'are' : 'is'} ${doing}${run.agentEscalated ? ', after an escalation' : ''}.`;
}

function sentenceOf(run: Run): string {
  if (run.stopping) return 'Stopping: its processes are being ended, and its work is kept.';
  if (run.state === 'running') return workingSentence(run);
  if (run.liveSteps.length > 0 && run.state === 'paused' && run.takenOverBy === null)
    return `${workingSentence(run)} The run pauses after this step.`;
  if (run.state === 'needs_operator') return 'Nothing more happens, and nothing is spent, until you decide.';
  if (run.state === 'ready' && run.basis) {
    const checks = {
      passed: 'passed its checks',
      skipped: 'had no checks to run',
      failed: 'had its checks waived',
      error: 'had its checks waived',
    };
    const waived = waivedIds(run);
    const basis = run.clearedBy === 'waiver' ? 'reviewed' : lowerFirst(basisLabel(run.basis, run));
    const how = `${basis}${waived.length > 0 ? `, with ${waived.join(', ')} waived` : ''}`;
    return `${shortHash(run.head)} ${checks[run.verification?.status ?? 'error']} and was ${how}.`;
  }
  if (run.state === 'queued') return run.detail ?? 'Waiting for a free slot.';
  return run.detail ?? `${runHeadline(run)}.`;
}

export function StatusCard({ run }: { run: Run }): ReactNode {
  const notLanded = whyNotLanded(run);
  const awaitsIntake = useAwaitsIntake(run);
  return (
    <section aria-label="Progress" className="card grid lg:grid-cols-[minmax(0,1fr)_auto]">
      <div className="flex min-w-0 flex-col justify-between gap-3 px-4 py-3">
        <div className="flex min-w-0 gap-x-3 gap-y-0.5 max-sm:flex-col sm:items-center">
          <div className="min-w-0 font-medium">
            <TextWithCode>{awaitsIntake ? 'All new work is paused.' : sentenceOf(run)}</TextWithCode>
          </div>
          {run.resumeAt && (
            <span className="shrink-0 text-soft">
              Resumes in <Countdown until={run.resumeAt} />
            </span>
          )}
        </div>
        <LiveSteps run={run} />
        {notLanded && <p className={run.mergeObstacle ? '-mt-2 text-warn' : '-mt-2 text-soft'}>{notLanded}</p>}
        {run.leftMergeQueue && run.state !== 'rejected' && (
          <p className="wrap-anywhere -mt-2 text-soft">It left the merge queue. {run.leftMergeQueue.detail}</p>
        )}
        <PhaseList run={run} />
      </div>
      <Meters run={run} />
    </section>
  );
}

function Meters({ run }: { run: Run }): ReactNode {
  const budgetUse = useBudgetUse(run);
  const { used, limit } = run.rounds;
  const isSettled = run.state === 'ready' || run.state === 'merged';
  const limits: [string, LimitUse][] = [
    [BUDGET_LABELS.usd, budgetUse.usd],
    [BUDGET_LABELS.time, budgetUse.time],
    budgetUse.tokens.limit ? [BUDGET_LABELS.tokens, budgetUse.tokens] : [BUDGET_LABELS.calls, budgetUse.calls],
    ['Review rounds', { used: String(used), limit: String(limit), fraction: used / limit }],
  ];
  return (
    <dl className="grid grid-cols-2 content-center gap-x-5 gap-y-3 px-4 py-3 max-lg:border-t sm:grid-cols-4 lg:border-l">
      {limits.map(([label, use]) => (
        <Stat key={label} label={label} className="lg:w-28">
          <span className="whitespace-nowrap tabular-nums">
            <span className="font-medium">{use.used}</span>
            {use.limit && <span className="text-soft"> of {use.limit}</span>}
          </span>
          <Meter fraction={use.fraction} tone={isSettled ? 'neutral' : undefined} className="mt-1.5" />
          {use.limit && <AssumedCost usd={use.assumedUsd} />}
        </Stat>
      ))}
    </dl>
  );
}
