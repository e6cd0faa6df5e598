import type { Run } from '@countersign/shared';
import { agentName, formatElapsed } from '@countersign/shared/wording';
import { Link, useNavigate, useSearch } from '@tanstack/react-router';
import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { RUN_ROUTE } from '../../domain/run-route.ts';
import { type DisplayedStep, stepsOf } from '../../domain/status/steps.ts';
import { Badge, StatusIcon } from '../../ui/badge.tsx';
import { Select } from '../../ui/fields.tsx';
import { Empty } from '../../ui/states.tsx';
import { SteerBox } from './steer-box.tsx';
import { StepPane } from './step-pane.tsx';

/** Unless the address names a step, the tab follows the latest agent call. Searching or scrolling back names it. */
export function TranscriptTab({ run }: { run: Run }): ReactNode {
  const { step: wanted } = useSearch({ from: RUN_ROUTE });
  const navigate = useNavigate();
  const steps = stepsOf(run);
  const latest = steps.findLast(({ call }) => call) ?? steps.at(-1);
  const step = steps.find(({ id }) => id === wanted) ?? latest;
  if (!step)
    return (
      <div className="card">
        <Empty icon={ScrollText} title="No step has started">
          What agents say and what commands print appears here as it happens.
        </Empty>
      </div>
    );
  const stay = (): void => {
    if (wanted !== step.id) void navigate({ to: '.', search: { step: step.id }, replace: true, resetScroll: false });
  };
  return (
    <div className="card flex h-[calc(100dvh-10rem)] min-h-96 overflow-clip md:h-[calc(100dvh-8.5rem)]">
      <nav aria-label="Steps" className="w-76 shrink-0 overflow-y-auto border-r p-1.5 max-md:hidden">
        {steps.map((each) => (
          <StepLink key={each.id} step={each} isCurrent={each === step} />
        ))}
      </nav>
      <div className="flex min-w-0 grow flex-col">
        <Select
          aria-label="Step"
          value={step.id}
          options={steps.map(({ id, label, call, outcome }) => [
            id,
            `${label}${call ? ` by ${call.agent}` : ''}: ${outcome}`,
          ])}
          onPick={(id) => navigate({ to: '.', search: { step: id }, resetScroll: false })}
          className="mx-2 mt-2 md:hidden"
        />
        <StepHeading step={step} />
        <StepPane key={step.id} runId={run.id} step={step} onRead={stay} />
        {latest && latest !== step && latest.endedAt === null && (
          <p className="border-t px-3 py-1.5 text-soft">
            A later step is at work: {latest.label}.{' '}
            <Link to="." search={{}} resetScroll={false} className="link">
              Follow it
            </Link>
          </p>
        )}
        <SteerBox run={run} />
      </div>
    </div>
  );
}

/** On a phone the list of steps says this itself. */
function StepHeading({ step: { label, style, outcome, call } }: { step: DisplayedStep }): ReactNode {
  return (
    <div className="flex flex-wrap items-center gap-x-2 gap-y-1 px-3 pt-2.5 max-md:hidden">
      <h2 className="font-semibold">
        {label}
        {call && ` by ${agentName({ agent: call.agent, standsInFor: call.fallbackFrom })}`}
      </h2>
      {call?.model && <span className="text-soft">{call.model}</span>}
      <Badge {...style}>{outcome}</Badge>
    </div>
  );
}

function StepLink({
  step: { id, label, style, outcome, call, startedAt, endedAt },
  isCurrent,
}: {
  step: DisplayedStep;
  isCurrent: boolean;
}): ReactNode {
  return (
    <Link
      to="."
      search={{ step: id }}
      resetScroll={false}
      aria-current={isCurrent ? 'page' : undefined}
      className="flex h-8 items-center gap-2 rounded-md px-2 -outline-offset-2 hover:bg-page aria-[current]:bg-inset"
    >
      <StatusIcon {...style} label={outcome} />
      <span className={call ? 'truncate font-medium' : 'truncate text-soft'}>
        {label} <span className="font-normal text-soft">{call?.agent}</span>
      </span>
      <span className="ml-auto shrink-0 text-soft text-xs tabular-nums">
        {endedAt && formatElapsed(Date.parse(endedAt) - Date.parse(startedAt))}
      </span>
    </Link>
  );
}
