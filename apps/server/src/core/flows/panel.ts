import { all, ask, type Context, done, flow, hold, type Move, question, type Task, to } from '../engine/flow.ts';
import { isUnsettled } from '../model/evolve-review.ts';
import type { ReviewRecord } from '../model/run.ts';
import { ownerOf, partsOf } from '../policy/layers.ts';
import { authorOf, tooFewReviewers } from '../policy/reviewers.ts';
import { earlierFindings, lastRound, reviewsOf, type Sitting } from '../policy/rounds.ts';
import { agentCall, type CallEnd } from './agent-call.ts';

type Stages = { seat: CallEnd[] };
type C = Context<Sitting>;

/** One round: a full quorum of reviewers, side by side. Verdicts already given are not paid for again. */
export const panel = flow<Sitting, Stages, null>('panel', {
  start(c): Move<Stages, null> {
    c.enter('review');
    const shortage = tooFewReviewers(c.run, c.world, authorOf(c.run, c.world));
    return shortage ? hold(shortage) : to('seat', all(emptySeats(c)));
  },
  after: {
    seat(c, ends) {
      const reviews = reviewsOf(c.run, c.input);
      const rejected = reviews.some(({ verdict }) => verdict === 'changes_required');
      if (rejected || emptySeats(c).length === 0) return close(c, reviews, !rejected);
      const detail = `No reviewer gave a usable verdict for the ${c.input.lens} review. Nothing is approved, and no round was used.`;
      return ask(
        question('no_verdict', detail, ends.flatMap((end) => (end.is === 'answered' ? [] : end.why)).join('\n')),
      );
    },
  },
});

function emptySeats(c: C): Task<CallEnd>[] {
  const { lens, task, round, head } = c.input;
  return partsOf(c.run).flatMap(({ name: part, seats }) => {
    const except = reviewsOf(c.run, c.input).flatMap((review) => (review.part === part ? review.agent : []));
    const seat = agentCall({ role: 'review', lens, task, part, round, subject: head, except, panel: c.path });
    return Array.from({ length: seats - except.length }, () => seat);
  });
}

function close(c: C, reviews: ReviewRecord[], passed: boolean): Move<Stages, null> {
  const { lens, task, round, head } = c.input;
  const parts = partsOf(c.run);
  const resolved: string[] = [];
  const upheld: string[] = [];
  for (const finding of earlierFindings(c.run, c.input).filter(isUnsettled)) {
    const judges = reviews.filter(({ part }) => part === ownerOf(finding, parts));
    if (judges.length > 0)
      (judges.every((review) => review.resolved.includes(finding.id)) ? resolved : upheld).push(finding.id);
  }
  const reReview = lastRound(c.run, c.input)?.passed === false;
  const by = [...new Set(reviews.map(({ agent }) => agent))].join(', ');
  c.emit({ type: 'round_closed', target: { lens, task }, round, head, passed, by, resolved, upheld });
  const standstill = resolved.length === 0 && reviews.every(({ raised }) => raised.length === 0);
  if (!passed && reReview && standstill) c.emit({ type: 'stall_noted', stall: 'stalled' });
  return done(null);
}
