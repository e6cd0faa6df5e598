import { clip, plural } from '@countersign/shared/wording';
import { done, type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import { currentPlan, hasEmptyPlan } from '../model/pieces.ts';
import { clearedByOperator } from '../policy/gate.ts';
import { isRevisionUnmet } from '../policy/revisions.ts';
import { agentCall, type CallEnd } from './agent-call.ts';
import { review } from './review.ts';
import { agentsFailed, work } from './work.ts';

type Stages = { spec: CallEnd; plan: CallEnd; revise: null; review: null };
type Next = FlowMove<Stages, null>;

const afterDrafting = (c: FlowContext, end: CallEnd): Next => (end.is === 'answered' ? next(c) : agentsFailed(end.why));

/** Spec, plan, the plan's review, and an operator's approval where that is asked for. */
export const planning = flow<null, Stages, null>('planning', {
  start: next,
  after: { spec: afterDrafting, plan: afterDrafting, revise: next, review: accept },
});

function next({ run }: FlowContext): Next {
  const call = { lens: null, task: null, part: null, round: null, seat: 1, subject: run.head };
  if (run.plan.spec === null) return to('spec', agentCall({ role: 'spec', ...call }));
  const plan = currentPlan(run);
  if (!plan) return to('plan', agentCall({ role: 'plan', ...call }));
  if (run.work.assignment || isRevisionUnmet(run)) return to('revise', work({ until: 'committed' }));
  if (plan.tasks.length > 0) return to('review', review({ lens: 'plan', task: null }));
  return hold(
    question('no_change', `The planner found nothing to do. It said: ${clip(plan.overview, 500)}`, plan.overview),
  );
}

function accept(c: FlowContext): Next {
  if (hasEmptyPlan(c.run)) return next(c);
  if (c.run.settings.plan.approval === 'required' && !clearedByOperator(c.run)) {
    c.enter('approval');
    const size = plural(currentPlan(c.run)?.tasks.length ?? 0, 'task');
    return hold(
      question('plan_approval', `A plan of ${size} is ready, and this run's settings require an operator's approval.`),
    );
  }
  c.emit({ type: 'plan_accepted' });
  return done(null);
}
