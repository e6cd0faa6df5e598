import type { Run } from '@countersign/shared';
import { possibleWaysOn } from '../commands/actions.ts';
import { boxesOf } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { isAgentStep } from '../model/steps.ts';
import { taskLabel } from '../policy/plan-parts.ts';
import { isBlocking } from '../policy/rounds.ts';
import { planOf } from './plan.ts';
import { agentCallOf, checkRowsOf, operationOf } from './steps.ts';
import { summaryOf } from './summary.ts';

const HIDDEN = '(hidden)';

function warningsOf({ settings, operator: { waived }, warnings }: RunRecord): string[] {
  return [
    ...(settings.verify.length === 0 ? ['No checks are set or detected, so nothing tests this work.'] : []),
    ...(waived.includes('base_failing') ? ['The checks already failed on the base.'] : []),
    ...(waived.includes('dependency_failed') ? ['It went on without the work of a run that it comes after.'] : []),
    ...warnings,
  ];
}

export function viewOf(run: RunRecord): Run {
  const { request, settings } = run;
  const calls = run.steps.filter(isAgentStep).map(agentCallOf);
  return {
    ...summaryOf(run),
    task: request.task,
    acceptance: run.criteria,
    outputs: request.outputs ?? [],
    scope: request.scope ?? [],
    after: run.after,
    baseRef: run.baseRef,
    submittedBy: run.by,
    issue: request.issue ?? null,
    settings: { ...settings, env: Object.fromEntries(Object.keys(settings.env).map((name) => [name, HIDDEN])) },
    warnings: warningsOf(run),
    unconfined: run.unconfined,
    evidence: statusOf(run).evidence,
    waysOn: possibleWaysOn(run, statusOf(run)),
    heads: run.work.heads,
    steps: calls,
    operations: run.steps.filter((step) => !isAgentStep(step)).map(operationOf),
    checks: run.steps.flatMap(checkRowsOf),
    reviews: run.review.verdicts.map(({ raised: _raised, resolved: _resolved, voided: _voided, part, ...review }) => ({
      ...review,
      task: taskLabel({ ...review, part }),
      standsInFor: calls.find(({ id }) => id === review.stepId)?.fallbackFrom ?? null,
    })),
    findings: run.review.findings.map(({ part: _, ...finding }) => ({
      ...finding,
      blocking: isBlocking(run, finding),
    })),
    adjudications: run.review.adjudications.map(({ voided: _, ...ruling }) => ruling),
    clearances: run.review.clearances.map(({ voided: _voided, verdictsBefore: _before, ...clearance }) => clearance),
    revisions: run.operator.revisions.map(({ neededNoChange: _, ...revision }) => revision),
    concerns: run.work.concerns,
    steers: run.operator.steers,
    spec: run.plan.spec,
    plan: planOf(run),
    checklist: boxesOf(run),
    retries: run.retries,
  };
}
