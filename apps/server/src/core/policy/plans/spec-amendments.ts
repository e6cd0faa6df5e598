// What a planner may change in the spec while it revises the plan.
import type { Criterion, SpecAmendment } from '@countersign/shared';
import type { RunRecord } from '../../model/run.ts';

export interface Requirements {
  spec: string;
  criteria: Criterion[];
}

/** The criteria that came with the task, or that an operator has amended. */
export function operatorsCriteria({ criteria, request, operator }: RunRecord): Criterion[] {
  const amended = operator.revisions.flatMap(({ acceptance }) => acceptance.map(({ id }) => id));
  return criteria.filter(({ id }, index) => index < (request.acceptance?.length ?? 0) || amended.includes(id));
}

export const operatorWroteSpec = ({ operator }: RunRecord): boolean =>
  operator.revisions.some(({ spec }) => spec !== null);

/** Null if the run already has these requirements. */
export function amendmentTo(run: RunRecord, { spec, criteria }: Requirements, agent: string): SpecAmendment | null {
  const textIn = (list: Criterion[], id: string): string | null => list.find((each) => each.id === id)?.text ?? null;
  const acceptance = [...new Set([...run.criteria, ...criteria].map(({ id }) => id))]
    .map((id) => ({ id, was: textIn(run.criteria, id), text: textIn(criteria, id) }))
    .filter(({ was, text }) => was !== text);
  const specWas = spec === run.plan.spec ? null : run.plan.spec;
  return specWas !== null || acceptance.length > 0 ? { agent, specWas, acceptance } : null;
}
