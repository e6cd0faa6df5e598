import type { Check, Run } from '@countersign/shared';
import { checkLabel, checkName } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { Badge, StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { BAD, CHECK_STYLES, GOOD } from './styles.ts';

/** The last result of each command at one head. */
export function checksAt(run: Run, head: string): Check[] {
  return [
    ...new Map(
      run.checks
        .filter((check) => check.head === head && check.mergedWith === null)
        .map((check) => [check.command, check]),
    ).values(),
  ];
}

export function hasFailed({ status, mustFail }: Check): boolean {
  return status === (mustFail ? 'passed' : 'failed') || status === 'error';
}

function styleOf(check: Check): StatusStyle {
  if (!check.mustFail || check.status === 'error') return CHECK_STYLES[check.status];
  return hasFailed(check) ? BAD : GOOD;
}

export function CheckLine({ check }: { check: Check }): ReactNode {
  return (
    <span className="flex min-w-0 grow items-center gap-2">
      <StatusIcon {...styleOf(check)} />
      <code title={checkName(check.command)} className="mr-auto truncate text-xs">
        {checkName(check.command)}
      </code>
      {check.flaky && <Badge tone="warn">Flaky</Badge>}
      <span className="shrink-0 text-soft text-xs">
        {checkLabel(check)}
        {hasFailed(check) && check.exitCode !== null && `, exit ${check.exitCode}`}
      </span>
    </span>
  );
}

export function CheckList({ run, head }: { run: Run; head: string }): ReactNode {
  const checks = checksAt(run, head);
  if (checks.length === 0)
    return (
      <p className="text-soft">
        {run.settings.verify.length === 0 ? 'This run has no check commands.' : 'No check has finished at this commit.'}
      </p>
    );
  return (
    <ul className="space-y-1">
      {checks.map((check) => (
        <li key={check.command}>
          <CheckLine check={check} />
        </li>
      ))}
    </ul>
  );
}
