import type { Review, Run, RunSettings } from '@countersign/shared';
import { possibleWaysOn } from '../commands/actions.ts';
import { isBranchDeleted } from '../model/clean-up.ts';
import { boxesOf } from '../model/pieces.ts';
import { latestReproduction, reproductionStateOf } from '../model/reproductions.ts';
import type { ReviewRecord, RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { isAgentStep } from '../model/steps.ts';
import { wroteEarlier } from '../policy/agents/reviewers.ts';
import { warningsOf } from '../policy/flags/index.ts';
import { taskLabel } from '../policy/plans/plan-parts.ts';
import { proofAtHead } from '../policy/proof.ts';
import { isBlocking } from '../policy/rounds.ts';
import { isOverruled, waivedCriteriaIn } from '../policy/waivers.ts';
import { planOf } from './plan.ts';
import { refusedHostsOf } from './refused-hosts.ts';
import { agentCallOf, checkRowsOf, operationOf } from './steps.ts';
import { summaryOf } from './summary.ts';

const HIDDEN = '(hidden)';

export const withEnvHidden = (settings: RunSettings): RunSettings => ({
  ...settings,
  env: Object.fromEntries(Object.keys(settings.env).map((name) => [name, HIDDEN])),
});

function reviewOf(run: RunRecord, record: ReviewRecord, calls: Run['steps']): Review {
  const { raised: _raised, resolved: _resolved, restsOn: _restsOn, part: _part, ...review } = record;
  return {
    ...review,
    task: taskLabel(record),
    standsInFor: calls.find(({ id }) => id === review.stepId)?.fallbackFrom ?? null,
    wroteEarlier: wroteEarlier(run, record),
    overruled: isOverruled(run, record),
    waivedCriteria: waivedCriteriaIn(run, record),
  };
}

export function viewOf(run: RunRecord): Run {
  const { request, settings } = run;
  const calls = run.steps.flatMap((step, place) => (isAgentStep(step) ? agentCallOf(step, place) : []));
  return {
    ...summaryOf(run),
    task: request.task,
    acceptance: run.criteria,
    outputs: request.outputs ?? [],
    scope: request.scope ?? [],
    after: run.after,
    followsUp: run.follows ? { id: run.follows.id, title: run.follows.title } : null,
    owesWriting: run.work.assignment !== null || !run.work.written,
    branchDeleted: isBranchDeleted(run),
    folder: run.folder ?? null,
    submittedBy: run.by,
    batchKey: request.batchKey ?? null,
    issue: request.issue ?? null,
    settings: withEnvHidden(settings),
    warnings: warningsOf(run),
    unconfined: run.unconfined,
    refusedHosts: refusedHostsOf(run),
    evidence: statusOf(run).evidence,
    waysOn: possibleWaysOn(run, statusOf(run)),
    heads: run.work.heads,
    steps: calls,
    operations: run.steps.flatMap((step, place) => (isAgentStep(step) ? [] : operationOf(step, place))),
    checks: checkRowsOf(run),
    proof: proofAtHead(run),
    reviews: run.review.verdicts.map((review) => reviewOf(run, review, calls)),
    findings: run.review.findings.map(({ part: _part, reproducedAt: _at, ...finding }) => ({
      ...finding,
      reproduction: latestReproduction(finding),
      reproductionState: reproductionStateOf(finding),
      blocking: isBlocking(run, finding),
    })),
    adjudications: run.review.adjudications,
    clearances: run.review.clearances.map(({ verdictsBefore: _, ...clearance }) => clearance),
    waivers: run.review.waivers.map(({ stepsBefore: _steps, revisionsBefore: _revisions, ...waiver }) => waiver),
    revisions: run.operator.revisions.map(({ neededNoChange: _, ...revision }) => revision),
    concerns: run.work.concerns,
    lessons: run.lessons,
    steers: run.operator.steers.map(({ deliveredTo: _, ...steer }) => steer),
    spec: run.plan.spec,
    plan: planOf(run),
    checklist: boxesOf(run),
    retries: run.retries,
  };
}
