import { Criterion, PlanTask } from '@countersign/shared';
import { z } from 'zod';
import { readPlan, readSpec } from '../answers/plan.ts';
import { plannerBrief } from '../briefs/planner.ts';
import { currentPlan } from '../model/pieces.ts';
import { inTierOrder } from '../policy/writers.ts';
import type { Duty } from './duty.ts';

const byTheComplexTier: Omit<Duty, 'stage' | 'answerSchema' | 'recordAnswer'> = {
  candidates: ({ world }) => inTierOrder(world.roster, 'complex'),
  tier: () => 'complex',
  evidenceWanted: () => ({ diffFrom: null, sinceFrom: null, houseRules: true }),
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

export const planning: Duty = {
  ...byTheComplexTier,
  stage: 'plan',
  answerSchema: z.strictObject({ overview: z.string(), tasks: z.array(PlanTask.strict()) }),
  recordAnswer(c, _, answer) {
    const read = readPlan(answer, c.run.criteria);
    if ('problem' in read) return read;
    const hash = c.world.digest(JSON.stringify([c.run.plan.spec, c.run.criteria, read]));
    const stalled = c.run.work.assignment?.cause === 'review' && hash === currentPlan(c.run)?.hash;
    c.emit({ type: 'plan_written', plan: { hash, ...read } });
    if (stalled) c.emit({ type: 'stall_noted', stall: 'stalled' });
    return null;
  },
};
