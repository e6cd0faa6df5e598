import { oneLine } from '@countersign/shared/wording';
import { type Expectations, isSizeAdvice, type Judgement, readReview } from '../answers/review.ts';
import type { Recorder } from '../engine/flow.ts';
import { isUnsettled } from '../model/evolve-review.ts';
import { plannedTask } from '../model/pieces.ts';
import { type FindingRecord, type RunRecord, sameTarget } from '../model/run.ts';
import type { AgentStep, Call, Defect } from '../model/steps.ts';
import { correctChecklist } from '../policy/false-ticks.ts';
import { ownerOf, partsOf, tasksIn } from '../policy/layers.ts';
import { authorOf, reviewersFor } from '../policy/reviewers.ts';
import { blockingSeverities, earlierFindings, isAdviceOnly, openBlockers, type Sitting } from '../policy/rounds.ts';
import { lastWriter, otherTier } from '../policy/writers.ts';
import type { Duty } from './duty.ts';

type NewFinding = Omit<FindingRecord, 'history'>;

export function sittingOf({ lens, task, round, subject }: Call): Sitting {
  if (lens === null || round === null) throw new Error('A review needs a lens and a round.');
  return { lens, task, round, head: subject };
}

/** The earlier findings that this reviewer answers for. */
export function findingsBefore(run: RunRecord, call: Call): FindingRecord[] {
  const parts = partsOf(run);
  return earlierFindings(run, sittingOf(call)).filter((finding) => ownerOf(finding, parts) === call.part);
}

/** A reviewer of some tasks answers only for the criteria that those tasks serve. */
function criteriaFor(run: RunRecord, { task, part }: Call): string[] {
  const tasks = task === null ? tasksIn(part) : [task];
  if (tasks.length === 0) return run.criteria.map(({ id }) => id);
  return [...new Set(tasks.flatMap((id) => plannedTask(run, id)?.acceptance ?? []))];
}

export function expectationsOf(run: RunRecord, call: Call): Expectations {
  return {
    criteria: criteriaFor(run, call),
    mustCoverCriteria: call.lens !== 'quality' && call.lens !== 'plan',
    blockers: openBlockers(run, findingsBefore(run, call)).map(({ id }) => id),
    blockingSeverities: blockingSeverities(run),
    minConfidence: run.settings.review.minConfidence,
  };
}

/** A finding that repeats an unsettled one word for word is that finding, unless the reviewer has resolved that one. */
function newFindings(run: RunRecord, call: Call, judged: Judgement, resolved: string[]): NewFinding[] {
  const sitting = sittingOf(call);
  const { lens, task, head } = sitting;
  const standing: NewFinding[] = run.findings.filter(
    (finding) =>
      sameTarget(finding, sitting) &&
      (finding.status === 'advisory' || (isUnsettled(finding) && !resolved.includes(finding.id))),
  );
  const raised: NewFinding[] = [];
  for (const finding of judged.findings) {
    const twin = [...standing, ...raised].find(
      (other) =>
        oneLine(other.text) === oneLine(finding.text) &&
        other.file === finding.file &&
        other.severity === finding.severity,
    );
    if (twin) continue;
    const status = isSizeAdvice(finding) || isAdviceOnly(sitting) ? 'advisory' : 'open';
    raised.push({
      ...finding,
      id: `F-${run.findings.length + raised.length + 1}`,
      lens,
      task,
      part: call.part,
      head,
      status,
    });
  }
  return raised;
}

function hear(c: Recorder, step: AgentStep, answer: string): Defect | null {
  const { order } = step;
  const read = readReview(answer, expectationsOf(c.run, order));
  if ('problem' in read) return read;
  const judged = order.task === null ? correctChecklist(c, read) : read;

  const { agent, part } = order;
  const sitting = sittingOf(order);
  const { verdict, summary, confidence, criteria } = judged;
  const resolved = findingsBefore(c.run, order)
    .filter((finding) => isUnsettled(finding) && judged.resolved.includes(finding.id))
    .map(({ id }) => id);
  const raised = newFindings(c.run, order, judged, resolved);
  c.emit({
    type: 'review_given',
    findings: raised,
    review: {
      ...sitting,
      part,
      agent,
      verdict,
      summary,
      confidence,
      criteria,
      resolved,
      raised: raised.map(({ id }) => id),
      selfReview: authorOf(c.run, c.world).agent === agent,
      truncated: step.truncated,
      stepId: step.id,
    },
  });
  c.emit({ type: 'review_decision', lens: sitting.lens, round: sitting.round, head: sitting.head, agent, verdict });
  return null;
}

export const reviewing: Duty = {
  stage: 'review',
  answers: () => 2,
  secondOpinions: true,
  tier: (run) => otherTier(lastWriter(run)?.order.tier ?? run.tier),
  candidates: ({ run, world }) => reviewersFor(run, world, authorOf(run, world)),
  hear,
};
