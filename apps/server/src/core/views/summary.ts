import type { RunSummary } from '@countersign/shared';
import { possibleActions } from '../commands/actions.ts';
import { isStopping } from '../commands/handler.ts';
import { clipped } from '../model/phrases.ts';
import type { RunRecord } from '../model/run.ts';
import { liveSteps, statusOf } from '../model/status.ts';
import { isAgentStep } from '../model/steps.ts';
import { budgetOf, usageOf } from '../policy/budget.ts';
import { basisOf } from '../policy/gate.ts';
import { fixLimit, rejectionsOf, roundLimit } from '../policy/rounds.ts';

export function summaryOf(run: RunRecord): RunSummary {
  const status = statusOf(run);
  const { state, reason, detail, resumeAt, budgetHit } = status;
  const calls = run.steps.filter(isAgentStep);
  const review = calls.findLast(({ order }) => order.role === 'review')?.order;
  const pull = run.pullRequest;
  const [live] = liveSteps(run);
  return {
    id: run.id,
    version: run.version,
    title: run.title,
    repo: run.repo,
    mode: run.mode,
    branch: run.branch,
    base: run.base,
    head: run.head,
    state,
    reason,
    resumeAt,
    budgetHit,
    detail: detail && clipped(detail, 2000),
    stage: run.stage,
    actions: possibleActions(run, status),
    basis: state === 'ready' || state === 'merged' ? basisOf(run) : null,
    stopping: isStopping(run),
    archived: run.archived,
    priority: run.priority,
    tier: run.tier,
    agent: calls.at(-1)?.order.agent ?? null,
    escalated: run.tier === 'complex' && run.settings.tier === 'standard',
    fellBack: calls.some(({ order }) => order.fallbackFrom !== null),
    rounds: {
      lens: review?.lens ?? null,
      used: review?.lens ? rejectionsOf(run, { lens: review.lens, task: review.task }) : 0,
      limit: roundLimit(run),
    },
    fixes: { used: run.fixes?.count ?? 0, limit: fixLimit(run) },
    verification: run.verification && { head: run.verification.head, status: run.verification.status },
    usage: usageOf(run),
    budget: budgetOf(run),
    workingMs: live ? live.startWorkMs : run.workingMs,
    workingSince: live?.startedAt ?? null,
    pullRequest: pull && { number: pull.number, url: pull.url, state: pull.state, head: pull.head, ci: pull.ci },
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
  };
}
