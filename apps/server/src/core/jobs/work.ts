// Turns a step's order into the work that the executor is given.

import { type Agent, durationToMs, isWriterRole } from '@countersign/shared';
import { z } from 'zod';
import { writeStatusFile } from '../answers/status-file.ts';
import { DUTIES } from '../duties/index.ts';
import type { AgentWork, CommitOrder, PushRemote, Work, Workplace } from '../model/jobs.ts';
import type { GroupOrder } from '../model/merge-queue.ts';
import { boxesOf, currentPiece, pieceIds } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import type { AgentStep, OperationOrder, Step } from '../model/steps.ts';
import { baseChecks, commandsAtHead, topCommandsAtHead } from '../policy/checks.ts';
import { markersAsIn } from '../policy/conflict-markers.ts';
import { refusedPush, remoteTipOf } from '../policy/history.ts';
import { taskLabel } from '../policy/plans/plan-parts.ts';
import { harmlessRefusals } from '../policy/refused-hosts.ts';
import { reproductionTimeMs } from '../policy/reproductions.ts';
import { testCommand } from '../policy/test-command.ts';
import { commitMessages, mergeMessage } from './commit-message.ts';
import { proveWork } from './prove.ts';
import { timesInWorktree } from './worktree-times.ts';

export function workplaceOf(run: RunRecord): Workplace {
  const { repo, folder, branch, formerBranches, base, settings } = run;
  const { copy, setup, env, verifyTimeout } = settings;
  return {
    repo,
    folder,
    branch,
    formerBranches,
    signOff: settings.commit.signOff,
    base,
    copy,
    setup,
    env,
    commandTimeoutMs: durationToMs(verifyTimeout),
    harmlessRefusals: harmlessRefusals(run),
  };
}

const commitOrder = (run: RunRecord, step: Step): CommitOrder => ({
  ...commitMessages(run, step),
  from: step.head,
  listChangesSince: run.mode === 'planned' ? (currentPiece(run)?.phaseStart ?? null) : null,
  baseRef: run.baseRef ?? undefined,
  replaces: refusedPush(run)?.replaces,
  keptWork: run.work.uncommitted?.kept,
});

function jsonSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { target: 'draft-7' });
  return rest;
}

export function agentWork(run: RunRecord, step: AgentStep, agent: Agent, brief: string): AgentWork {
  const { role, lens, subject, resume } = step.order;
  const { answerSchema } = DUTIES[role];
  const task = taskLabel(step.order);
  return {
    kind: 'agent',
    agent,
    role,
    lens,
    task,
    subject,
    resume,
    brief,
    head: step.head,
    answerSchema: answerSchema && jsonSchemaOf(answerSchema),
    baselineModel: run.settings.baselineModel,
    commit: isWriterRole(role) ? commitOrder(run, step) : null,
    statusFile: run.mode === 'checklist' && isWriterRole(role) ? writeStatusFile(boxesOf(run)) : null,
  };
}

function reproduceWork(run: RunRecord, head: string, ids: string[], at: string | undefined): Work {
  return {
    kind: 'reproduce',
    head: at ?? head,
    ...(at && { otherwise: head }),
    reproductions: run.review.findings.flatMap(({ id, reproduce, reproductionRuns }) =>
      reproduce && ids.includes(id) ? { ...reproduce, finding: id, isNew: reproductionRuns.length === 0 } : [],
    ),
    testFiles: run.settings.testFiles,
    timeoutMs: reproductionTimeMs(run),
  };
}

export function operationWork(
  run: RunRecord,
  step: Step,
  order: Exclude<OperationOrder, GroupOrder | { kind: 'prepare' | 'forge' | 'scan' | 'pre_push' | 'push' | 'merge' }>,
): Work {
  const { protect, testFiles } = run.settings;
  const test = testCommand(run);
  const isLastPiece = run.plan.pieces.length === pieceIds(run).length;
  switch (order.kind) {
    case 'undo':
      return { ...order, from: step.head };
    case 'rebuild':
      return { ...order, head: step.head };
    case 'base_check':
      return {
        kind: 'base_check',
        fresh: order.fresh,
        commands: order.trial
          ? [...order.trial.after, order.trial.command]
          : [...baseChecks(run), ...(order.ofTop ? topCommandsAtHead(run) : [])],
      };
    case 'verify':
      return {
        kind: 'verify',
        head: step.head,
        commands: commandsAtHead(run),
        rerunFailures: true,
        outputs: isLastPiece ? (run.request.outputs ?? []) : [],
        protect,
        keepTests: run.checks.fixes && { since: run.checks.fixes.from, testFiles },
        markersAsIn: markersAsIn(run),
        checkedFolder: run.checkedFolder,
        failedTrees: run.merge.failedTrees,
      };
    case 'prove':
      return proveWork(run, step, order.command);
    case 'test':
      return {
        kind: 'verify',
        head: step.head,
        commands: test === null ? [] : [test],
        rerunFailures: order.gate === 'green',
        outputs: [],
        protect: [],
        keepTests: null,
        markersAsIn: [],
      };
    case 'reproduce':
      return reproduceWork(run, step.head, order.findings, order.at);
    case 'sync': {
      const source = order.dependency
        ? `run ${order.dependency.id}`
        : order.movesBase
          ? run.baseRef
          : 'the pull request';
      const message = mergeMessage(run, `Merge ${source} into ${run.branch}`);
      return { kind: 'sync', commit: order.commit, message, replaces: order.dependency?.heldCommit };
    }
    case 'commit':
      return { ...order, order: commitOrder(run, step) };
    case 'release':
      return { ...order, order: commitOrder(run, step), stepTimes: timesInWorktree(run) };
  }
}

/** `tip` is where the base branch is now, if the run is to start from there. */
export function prepareWork(
  { include, landed = [], landedWithin }: Extract<OperationOrder, { kind: 'prepare' }>,
  tip: string | null,
): Work {
  const unlanded = include.filter((each) => !landed.includes(each));
  const latest = tip === null ? undefined : { commit: tip, include: unlanded, landedWithin };
  return { kind: 'prepare', include, landedWithin, latest };
}

export function prePushWork(run: RunRecord, { head }: Step, remote: PushRemote): Work {
  return { kind: 'pre_push', head, remote, remoteTip: remoteTipOf(run) };
}
