import type { ActionBody } from '@countersign/shared';
import { currentPlan, hasEmptyPlan, isPlanning } from '../model/pieces.ts';
import { Refusal } from '../model/refusal.ts';
import type { RunRecord } from '../model/run.ts';
import { isWriterStep } from '../model/steps.ts';
import { type Amendment, requestRevision } from '../policy/revisions.ts';
import { activate, type Handler, isStopping, isWriting, obstacleIfEnded, restart } from './handler.ts';

function obstacle(run: RunRecord): string | null {
  if (isStopping(run)) return 'The run is still stopping.';
  if (isWriting(run)) return 'A writer is at work. Use steer to tell it something.';
  const begun = isPlanning(run) ? currentPlan(run) !== undefined : run.steps.some(isWriterStep) || hasEmptyPlan(run);
  return begun ? null : 'No agent has worked on this run yet. Use steer to add to its brief.';
}

/** What the request really changes in the criteria and the spec, if anything. */
function amendmentIn(run: RunRecord, { acceptance = [], spec }: ActionBody<'revise'>): Amendment | null {
  if (spec !== undefined && run.plan.spec === null)
    throw new Refusal('invalid', 'Only a planned run has a spec to amend.');
  const texts = new Map(acceptance.map(({ id, text }) => [id, text.trim()]));
  if (texts.size < acceptance.length) throw new Refusal('invalid', 'Give each criterion only one new text.');
  const ids = run.criteria.map(({ id }) => id);
  const unknown = acceptance.find(({ id }) => !ids.includes(id));
  if (unknown)
    throw new Refusal('invalid', `The run has no criterion "${unknown.id}". It has ${ids.join(', ') || 'none'}.`);
  const amended = run.criteria
    .map(({ id, text: was }) => ({ id, was, text: texts.get(id) ?? was }))
    .filter(({ was, text }) => text.trim() !== was.trim());
  const newSpec = spec !== undefined && spec.trim() !== run.plan.spec ? spec.trim() : null;
  return amended.length > 0 || newSpec !== null ? { acceptance: amended, spec: newSpec } : null;
}

export const revise: Handler<'revise'> = {
  reliesOn: ['head', 'plan', 'requirements', 'question'],
  obstacle: (run) => obstacleIfEnded(run) ?? obstacle(run),
  describe(run, body) {
    const { acceptance = [], spec } = amendmentIn(run, body) ?? {};
    const amended = [...acceptance.map(({ id }) => id), ...(spec ? ['the spec'] : [])];
    return amended.length > 0 ? `Amends ${amended.join(', ')}. ${body.message}` : body.message;
  },
  apply(c, body, by) {
    const { message, comments = [] } = body;
    requestRevision(c, [{ by, message, comments }], amendmentIn(c.run, body));
    activate(c);
    restart(c);
  },
};
