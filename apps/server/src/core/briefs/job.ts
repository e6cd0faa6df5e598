import { type Agent, durationToMs, isWriterRole } from '@countersign/shared';
import { ANSWER_SCHEMAS } from '../answers/schemas.ts';
import type { AgentWork, CommitOrder, Work, Workplace } from '../model/jobs.ts';
import type { RunRecord } from '../model/run.ts';
import type { AgentStep, OperationOrder, Step } from '../model/steps.ts';
import { baseChecks } from '../policy/checks.ts';
import { adjudicatorBrief } from './adjudicator.ts';
import { commitMessage } from './commit-message.ts';
import type { Brief, Evidence } from './evidence.ts';
import { reviewerBrief } from './reviewer.ts';
import { writerBrief } from './writer.ts';

export function workplaceOf({ repo, branch, base, settings }: RunRecord): Workplace {
  const { copy, setup, env, verifyTimeout } = settings;
  return { repo, branch, base, copy, setup, env, commandTimeoutMs: durationToMs(verifyTimeout) };
}

const commitOrder = (run: RunRecord, step: Step): CommitOrder => ({
  message: commitMessage(run, step),
  from: step.head,
  listChangesSince: null,
});

export function briefFor(run: RunRecord, step: AgentStep, evidence: Evidence): Brief {
  const { role } = step.order;
  if (isWriterRole(role)) return writerBrief(run, step, evidence);
  return role === 'review' ? reviewerBrief(run, step, evidence) : adjudicatorBrief(run, step, evidence);
}

export function agentWork(run: RunRecord, step: AgentStep, agent: Agent, brief: string): AgentWork {
  const { role, lens, task, subject, resume } = step.order;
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
    answerSchema: ANSWER_SCHEMAS[role] ?? null,
    baselineModel: run.settings.baselineModel,
    commit: isWriterRole(role) ? commitOrder(run, step) : null,
    statusFile: null,
  };
}

export function operationWork(run: RunRecord, step: Step, order: OperationOrder): Work {
  const { verify, protect, testFiles } = run.settings;
  switch (order.kind) {
    case 'prepare':
      return order;
    case 'base_check':
      return { ...order, commands: baseChecks(run) };
    case 'verify':
      return {
        kind: 'verify',
        head: step.head,
        commands: verify,
        rerunFailures: true,
        outputs: run.request.outputs ?? [],
        protect,
        keepTests: run.fixes && { since: run.fixes.from, testFiles },
      };
    case 'commit':
    case 'release':
      return { kind: order.kind, order: commitOrder(run, step) };
  }
}
