import { Criterion, PlanTask } from '@countersign/shared';
import { z } from 'zod';
import { unusable } from '../answers/fields.ts';
import { readPlan, readRevision, readSpec } from '../answers/plan.ts';
import { plannerBrief } from '../briefs/planner.ts';
import type { Recorder } from '../decision/flow.ts';
import type { PlanVersion } from '../model/plan-facts.ts';
import type { AgentStep, AnswerDefect } from '../model/steps.ts';
import { writerOrder } from '../policy/agents/writers.ts';
import { amendmentTo, operatorsCriteria, operatorWroteSpec } from '../policy/plans/spec-amendments.ts';
import { noteIdleRework, repliesToOpenFindings } from '../policy/replies.ts';
import type { Duty } from './duty.ts';

const byTheComplexTier: Omit<Duty, 'stage' | 'answerSchema' | 'recordAnswer'> = {
  candidates: ({ run, world }) => writerOrder(run, world.roster, 'complex'),
  namedBy: 'writers',
  tier: () => 'complex',
  evidenceWanted: () => ({ diffFrom: null, sinceFrom: null, houseRules: true, lessons: true }),
  brief: plannerBrief,
  maxUnusableAnswers: (run) => run.settings.plan.attempts,
  asksNextCandidate: false,
};

export const specifying: Duty = {
  ...byTheComplexTier,
  stage: 'spec',
  answerSchema: z.strictObject({ spec: z.string(), acceptance: z.array(Criterion.strict()) }),
  recordAnswer(c, _, answer) {
    const read = readSpec(answer, c.run.criteria);
    if ('problem' in read) return read;
    c.emit({ type: 'spec_written', ...read });
    return null;
  },
};

const planSchema = z.strictObject({ overview: z.string(), tasks: z.array(PlanTask.strict()) });

/** The hash covers the spec and the criteria too, so no approval or review outlasts a change to them. */
function recordPlan(c: Recorder, plan: Omit<PlanVersion, 'hash'>): void {
  const hash = c.world.digest(JSON.stringify([c.run.plan.spec, c.run.criteria, plan]));
  c.emit({ type: 'plan_written', plan: { hash, ...plan } });
}

export const planning: Duty = {
  ...byTheComplexTier,
  stage: 'plan',
  answerSchema: planSchema,
  recordAnswer(c, _, answer) {
    const plan = readPlan(answer, c.run.criteria);
    if ('problem' in plan) return plan;
    recordPlan(c, plan);
    return null;
  },
};

function recordRevision(c: Recorder, { order: { agent } }: AgentStep, answer: string): AnswerDefect | null {
  const { assignment } = c.run.work;
  const read = readRevision(answer, operatorsCriteria(c.run));
  if ('problem' in read) return read;
  const requirements = { spec: read.spec ?? c.run.plan.spec ?? '', criteria: read.criteria ?? c.run.criteria };
  if (requirements.spec !== c.run.plan.spec && operatorWroteSpec(c.run))
    return unusable('The operator wrote the specification, so it stands as it is. Set "spec" to null.');
  const plan = readPlan(answer, requirements.criteria);
  if ('problem' in plan) return plan;

  const amendment = amendmentTo(c.run, requirements, agent);
  if (amendment) c.emit({ type: 'spec_amended', ...requirements, amendment });
  recordPlan(c, plan);
  const replies = repliesToOpenFindings(c.run, read.replies);
  if (replies.length > 0) c.emit({ type: 'findings_answered', agent, replies });
  if (assignment) noteIdleRework(c, assignment, replies);
  return null;
}

export const revisingPlan: Duty = {
  ...byTheComplexTier,
  stage: 'plan',
  answerSchema: planSchema.extend({
    spec: z.string().nullable(),
    acceptance: z.array(Criterion.strict()).nullable(),
    replies: z.array(z.strictObject({ id: z.string(), action: z.enum(['fixed', 'disputed']), note: z.string() })),
  }),
  recordAnswer: recordRevision,
};
