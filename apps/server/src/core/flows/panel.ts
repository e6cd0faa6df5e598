import {
  all,
  ask,
  done,
  type FlowContext,
  type FlowMove,
  flow,
  hold,
  question,
  type Task,
  to,
} from '../decision/flow.ts';
import { isFailing } from '../model/reproductions.ts';
import type { FindingRecord, ReviewRecord, RoundKey } from '../model/run.ts';
import { isUnsettled } from '../model/run.ts';
import { isAgentStep } from '../model/steps.ts';
import { tooFewReviewers } from '../policy/agents/reviewers.ts';
import { ownerOf, partsOf } from '../policy/plans/plan-parts.ts';
import { isDisputed } from '../policy/reproductions.ts';
import { earlierFindings, lastRound, reviewsOf } from '../policy/rounds.ts';
import { stillObjects } from '../policy/waivers.ts';
import { agentCall, type CallEnd } from './agent-call.ts';

type Stages = { seat: CallEnd[] };
type C = FlowContext<RoundKey>;

/** One round: a full quorum of reviewers, side by side. Verdicts already given are not paid for again. */
export const panel = flow<RoundKey, Stages, null>('panel', {
  start(c): FlowMove<Stages, null> {
    c.enter('review');
    const shortage = tooFewReviewers(c.run, c.world);
    return shortage ? hold(shortage) : to('seat', all(emptySeats(c)));
  },
  after: {
    seat(c, ends) {
      const reviews = reviewsOf(c.run, c.input);
      const rejected = reviews.some((review) => stillObjects(c.run, review));
      if (rejected || emptySeats(c).length === 0) return close(c, reviews, !rejected);
      const detail = `No reviewer gave a usable verdict for the ${c.input.lens} review. Nothing is approved, and no round was used.`;
      return ask(
        question('no_verdict', detail, ends.flatMap((end) => (end.is === 'answered' ? [] : end.why)).join('\n')),
      );
    },
  },
});

function emptySeats({ run, input }: C): Task<CallEnd>[] {
  const { lens, task, round, head } = input;
  return partsOf(run).flatMap(({ name: part, seats }) => {
    const given = reviewsOf(run, input).filter((review) => review.part === part);
    const taken = run.steps
      .filter(isAgentStep)
      .flatMap(({ id, order }) => (given.some(({ stepId }) => stepId === id) ? order.seat : []));
    const except = given.map(({ agent }) => agent);
    return Array.from({ length: seats }, (_, index) => index + 1)
      .filter((seat) => !taken.includes(seat))
      .slice(0, Math.max(0, seats - given.length))
      .map((seat) => agentCall({ role: 'review', lens, task, part, round, seat, seats, subject: head, except }));
  });
}

/** While its reproduction fails, reviewers can only agree with a writer that has disputed it. */
function fateOf(finding: FindingRecord, judges: ReviewRecord[]): 'resolved' | 'upheld' | 'withdrawn' {
  if (!judges.every((review) => review.resolved.includes(finding.id))) return 'upheld';
  if (!isFailing(finding)) return 'resolved';
  return isDisputed(finding) ? 'withdrawn' : 'upheld';
}

function close(c: C, reviews: ReviewRecord[], passed: boolean): FlowMove<Stages, null> {
  const { lens, task, round, head } = c.input;
  const parts = partsOf(c.run);
  const fates: Record<ReturnType<typeof fateOf>, string[]> = { resolved: [], upheld: [], withdrawn: [] };
  for (const finding of earlierFindings(c.run, c.input).filter(isUnsettled)) {
    const judges = reviews.filter(({ part }) => part === ownerOf(finding, parts));
    if (judges.length > 0) fates[fateOf(finding, judges)].push(finding.id);
  }
  const reReview = lastRound(c.run, c.input)?.passed === false;
  const by = [...new Set(reviews.map(({ agent }) => agent))].join(', ');
  c.emit({ type: 'round_closed', target: { lens, task }, round, head, passed, by, ...fates });
  const noProgress =
    fates.resolved.length + fates.withdrawn.length === 0 && reviews.every(({ raised }) => raised.length === 0);
  if (!passed && reReview && noProgress) c.emit({ type: 'stall_noted', stall: 'stalled' });
  return done(null);
}
