import { all, ask, type Context, done, flow, hold, type Move, question, to } from '../engine/flow.ts';
import { isUnsettled } from '../model/evolve-review.ts';
import type { ReviewRecord } from '../model/run.ts';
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
    if (shortage) return hold(shortage);
    const { lens, task, round, head } = c.input;
    const except = reviewsOf(c.run, c.input).map(({ agent }) => agent);
    const seat = agentCall({ role: 'review', lens, task, round, subject: head, except, panel: c.path });
    return to('seat', all(Array.from({ length: c.run.settings.review.quorum - except.length }, () => seat)));
  },
  after: {
    seat(c, ends) {
      const reviews = reviewsOf(c.run, c.input);
      const rejected = reviews.some(({ verdict }) => verdict === 'changes_required');
      if (rejected || reviews.length >= c.run.settings.review.quorum) return close(c, reviews, !rejected);
      const why = ends.flatMap((end) => (end.is === 'answered' ? [] : end.why)).join('\n');
      return ask(
        question(
          'no_verdict',
          `No reviewer gave a usable verdict for the ${c.input.lens} review. Nothing is approved, and no round was used.`,
          why,
        ),
      );
    },
  },
});

function close(c: C, reviews: ReviewRecord[], passed: boolean): Move<Stages, null> {
  const { lens, task, round, head } = c.input;
  const earlier = earlierFindings(c.run, c.input)
    .filter(isUnsettled)
    .map(({ id }) => id);
  const resolved = earlier.filter((id) => reviews.every((review) => review.resolved.includes(id)));
  const upheld = earlier.filter((id) => !resolved.includes(id));
  const reReview = lastRound(c.run, c.input)?.passed === false;
  const by = reviews.map(({ agent }) => agent).join(', ');
  c.emit({ type: 'round_closed', target: { lens, task }, round, head, passed, by, resolved, upheld });
  const standstill = resolved.length === 0 && reviews.every(({ raised }) => raised.length === 0);
  if (!passed && reReview && standstill) c.emit({ type: 'stall_noted', stall: 'stalled' });
  return done(null);
}
