import { PullRequest, type RunSummary } from '@countersign/shared';
import { clip } from '@countersign/shared/wording';
import { possibleActions } from '../commands/actions.ts';
import { isStopping } from '../commands/handler.ts';
import { currentPiece, isPlanning } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { liveSteps, statusOf } from '../model/status.ts';
import { isAgentStep, isOpen, isWriterStep } from '../model/steps.ts';
import { wasEscalated, writesByEscalation } from '../policy/agents/escalation.ts';
import { lastWriter } from '../policy/agents/writers.ts';
import { budgetOf, usageOf } from '../policy/budget.ts';
import { flagsOf } from '../policy/flags/index.ts';
import { basisOf, clearedBy } from '../policy/gate.ts';
import { hasPlace } from '../policy/merge-order.ts';
import { mergeObstacle } from '../policy/merging.ts';
import { needsOf } from '../policy/needs.ts';
import { fixLimit, rejectionsOf, roundLimit, rulingOf } from '../policy/rounds.ts';

/** Of the lenses on the work at hand, the one nearest its ceiling; of equals, the one that looked last. */
function roundsUsed(run: RunRecord): RunSummary['rounds'] {
  const task = currentPiece(run)?.id ?? null;
  const [nearest] = run.review.rounds
    .filter((round) => round.task === task && (round.lens === 'plan') === isPlanning(run))
    .map((round) => ({ lens: round.lens, used: rejectionsOf(run, round) }))
    .toReversed()
    .sort((a, b) => b.used - a.used);
  // The review of a revision is held even past the ceiling, and an extension counts from there.
  return { lens: null, used: 0, ...nearest, limit: Math.max(roundLimit(run), nearest?.used ?? 0) };
}

export function summaryOf(run: RunRecord): RunSummary {
  const status = statusOf(run);
  const { state, reason, detail, resumeAt, budgetHit, noSandbox } = status;
  const calls = run.steps.filter(isAgentStep);
  const pull = run.forge.pullRequest;
  const { departure } = run.merge;
  const [live] = liveSteps(run);
  const shown = calls.findLast(isOpen) ?? lastWriter(run) ?? calls.at(-1);
  return {
    id: run.id,
    version: run.version,
    title: run.title,
    repo: run.repo,
    batch: run.request.batch ?? null,
    mode: run.mode,
    branch: run.branch,
    baseRef: run.baseRef,
    base: run.base,
    head: run.head,
    state,
    reason,
    resumeAt,
    budgetHit,
    needs: needsOf(run, status),
    noSandbox,
    detail: detail && clip(detail, 2000),
    stage: run.flow.stage,
    actions: possibleActions(run, status),
    basis: state === 'ready' || (state === 'merged' && !run.merge.landedUnpassed) ? basisOf(run) : null,
    clearedBy: clearedBy(run),
    planning: isPlanning(run) || currentPiece(run)?.phase === 'advise',
    stopping: isStopping(run),
    mergeObstacle: state === 'ready' ? mergeObstacle(run) : null,
    inMergeQueue: hasPlace(run),
    leftMergeQueue: departure && { reason: departure.reason, detail: clip(departure.detail, 2000), at: departure.at },
    landedAs: run.merge.landedAs,
    takenBack: run.merge.takenBack,
    flags: flagsOf(run),
    archived: run.operator.archived,
    takenOverBy: run.operator.takenOverBy,
    priority: run.operator.priority,
    tier: run.work.tier,
    agent: shown?.order.agent ?? null,
    agentStandsInFor: shown?.order.fallbackFrom ?? null,
    agentEscalated: shown !== undefined && isWriterStep(shown) && writesByEscalation(run, shown),
    escalated: wasEscalated(run),
    fellBack: calls.some(({ order }) => order.fallbackFrom !== null),
    rounds: roundsUsed(run),
    ruling: rulingOf(run),
    fixes: { used: run.checks.fixes?.count ?? 0, limit: fixLimit(run) },
    verification: run.checks.verification && {
      head: run.checks.verification.head,
      status: run.checks.verification.status,
    },
    usage: usageOf(run),
    budget: budgetOf(run),
    workingMs: live ? live.startWorkMs : run.workingMs,
    workingSince: live?.startedAt ?? null,
    liveSteps: liveSteps(run).map(({ id }) => id),
    pullRequest: pull && PullRequest.parse(pull),
    pushed: run.forge.pushed,
    createdAt: run.createdAt,
    updatedAt: run.updatedAt,
  };
}
