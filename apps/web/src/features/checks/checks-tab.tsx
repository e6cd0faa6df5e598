import type { Check, Run } from '@countersign/shared';
import { andItsGroup, formatElapsed, shortHash } from '@countersign/shared/wording';
import { ListChecks } from 'lucide-react';
import type { ReactNode } from 'react';
import { CheckLine, hasFailed } from '../../domain/status/check-list.tsx';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { Badge } from '../../ui/badge.tsx';
import { Ago } from '../../ui/clock.tsx';
import { Disclosure, Panel } from '../../ui/layout.tsx';
import { Output } from '../../ui/output.tsx';
import { Empty } from '../../ui/states.tsx';
import { RunningCheck } from './running-check.tsx';

/** The operations that run check commands. */
const CHECKING = ['base_check', 'verify', 'prove', 'test', 'combine', 'merge'];

export function ChecksTab({ run }: { run: Run }): ReactNode {
  const titles = [...new Set(run.checks.map((check) => titleOf(run, check)))].reverse();
  const running = run.operations.filter(({ kind, status }) => status === 'running' && CHECKING.includes(kind));
  if (titles.length + running.length === 0)
    return (
      <div className="card">
        <Empty icon={ListChecks} title="No check has run">
          {run.settings.verify.length === 0
            ? 'This run has no check commands, so its checks count as skipped. Name them under verify in countersign.yaml.'
            : `Every commit must pass: ${run.settings.verify.join(', ')}`}
        </Empty>
      </div>
    );
  return (
    <div className="space-y-4">
      {running.map((operation) => (
        <RunningCheck key={operation.id} run={run} operation={operation} />
      ))}
      {titles.map((title, index) => (
        <HeadChecks key={title} run={run} title={title} isLatest={index === 0} />
      ))}
    </div>
  );
}

/** What a check judged. A merge can fail where its commit passed, so the two are kept apart. */
function titleOf(run: Run, check: Check): string {
  const { head, mergedWith } = check;
  const isBase = head === run.base || run.heads.some(({ base }) => base === head);
  return `${isBase ? 'Base' : 'Commit'} ${shortHash(head)}${mergedWith === null ? '' : ` merged with ${mergedWith}${andItsGroup(check)}`}`;
}

function HeadChecks({ run, title, isLatest }: { run: Run; title: string; isLatest: boolean }): ReactNode {
  const checks = run.checks.filter((check) => titleOf(run, check) === title);
  const isOfHead = checks.some(({ head, mergedWith }) => head === run.head && mergedWith === null);
  return (
    <Panel
      title={title}
      aside={
        <span className="flex items-center gap-2 text-soft text-xs">
          {isOfHead && <Badge tone="accent">Head</Badge>}
          <Ago at={checks.at(-1)?.at ?? run.updatedAt} />
        </span>
      }
    >
      <div className="divide-y">
        {checks.map((check) => (
          <CheckDetails
            key={`${check.stepId} ${check.command}`}
            runId={run.id}
            check={check}
            startOpen={isLatest && hasFailed(check)}
          />
        ))}
      </div>
    </Panel>
  );
}

function CheckDetails({ runId, check, startOpen }: { runId: string; check: Check; startOpen: boolean }): ReactNode {
  return (
    <Disclosure
      startOpen={startOpen}
      className="px-3 py-2.5 pr-4"
      summary={
        <>
          <CheckLine check={check} />
          <span className="w-12 shrink-0 text-right text-soft text-xs tabular-nums">
            {formatElapsed(check.durationMs)}
          </span>
        </>
      }
    >
      <div className="space-y-2 px-4 pb-3">
        <Output label={`The output of ${check.command}`} openAt={hasFailed(check) || check.flaky ? 'failure' : 'end'}>
          {check.output}
        </Output>
        <TabLink runId={check.group?.runId ?? runId} tab="transcript" step={check.stepId}>
          Read the whole output
        </TabLink>
      </div>
    </Disclosure>
  );
}
