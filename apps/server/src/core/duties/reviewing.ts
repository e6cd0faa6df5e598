import { type Expectations, isSizeAdvice, type Judgement, readReview } from '../answers/review.ts';
import type { Recorder } from '../engine/flow.ts';
import { isUnsettled } from '../model/evolve-review.ts';
import { oneLine } from '../model/phrases.ts';
import { type FindingRecord, type RunRecord, sameTarget } from '../model/run.ts';
import type { AgentStep, Call, Defect } from '../model/steps.ts';
import { authorOf, reviewersFor } from '../policy/reviewers.ts';
import { blockingSeverities, earlierFindings, openBlockers, type Sitting } from '../policy/rounds.ts';
import { lastWriter, otherTier } from '../policy/writers.ts';
import type { Duty } from './duty.ts';

type NewFinding = Omit<FindingRecord, 'history'>;

export function sittingOf({ lens, task, round, subject }: Call): Sitting {
  if (lens === null || round === null) throw new Error('A review needs a lens and a round.');
  return { lens, task, round, head: subject };
}

export function expectationsOf(run: RunRecord, sitting: Sitting): Expectations {
  return {
    criteria: run.criteria.map(({ id }) => id),
    mustCoverCriteria: sitting.lens !== 'quality' && sitting.lens !== 'plan',
    blockers: openBlockers(run, earlierFindings(run, sitting)).map(({ id }) => id),
    blockingSeverities: blockingSeverities(run),
    minConfidence: run.settings.review.minConfidence,
  };
}

/** A finding that repeats an unsettled one word for word is that finding, upheld, whatever `resolved` says. */
function sortFindings(
  run: RunRecord,
  sitting: Sitting,
  judged: Judgement,
): { raised: NewFinding[]; repeated: string[] } {
  const standing: NewFinding[] = run.findings.filter(
    (finding) => sameTarget(finding, sitting) && (isUnsettled(finding) || finding.status === 'advisory'),
  );
  const raised: NewFinding[] = [];
  const repeated: string[] = [];
  for (const finding of judged.findings) {
    const twin = [...standing, ...raised].find(
      (other) =>
        oneLine(other.text) === oneLine(finding.text) &&
        other.file === finding.file &&
        other.severity === finding.severity,
    );
    if (twin) {
      repeated.push(twin.id);
      continue;
    }
    const id = `F-${run.findings.length + raised.length + 1}`;
    raised.push({
      ...finding,
      id,
      lens: sitting.lens,
      task: sitting.task,
      head: sitting.head,
      status: isSizeAdvice(finding) ? 'advisory' : 'open',
    });
  }
  return { raised, repeated };
}

function hear(c: Recorder, step: AgentStep, answer: string): Defect | null {
  const sitting = sittingOf(step.order);
  const judged = readReview(answer, expectationsOf(c.run, sitting));
  if ('problem' in judged) return judged;

  const { agent } = step.order;
  const { verdict, summary, confidence, criteria } = judged;
  const { raised, repeated } = sortFindings(c.run, sitting, judged);
  const resolved = earlierFindings(c.run, sitting)
    .filter((finding) => isUnsettled(finding) && judged.resolved.includes(finding.id) && !repeated.includes(finding.id))
    .map(({ id }) => id);
  c.emit({
    type: 'review_given',
    findings: raised,
    review: {
      ...sitting,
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
