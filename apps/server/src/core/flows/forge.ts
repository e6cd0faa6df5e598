import { ask, type Context, done, flow, type Move, question, to } from '../engine/flow.ts';
import type { RunRecord } from '../model/run.ts';
import type { ForgeAction } from '../model/steps.ts';
import { type Outcome, operation } from './operation.ts';

type Stages = { call: Outcome; adopt: Outcome };

/** A commit that someone else pushed to the pull request. */
export function foreignHead({ pullRequest, heads, base, adopted }: RunRecord): string | null {
  const head = pullRequest?.state === 'open' ? pullRequest.head : null;
  return head === null || head === base || adopted.includes(head) || heads.some((ours) => ours.head === head)
    ? null
    : head;
}

/** Work on a pull request that was merged, closed or moved meanwhile would be wasted, or worse. */
export const mustReadPullRequest = (run: RunRecord): boolean =>
  run.pullRequest?.state === 'open' && (!run.pullRequestIsFresh || foreignHead(run) !== null);

function adopt({ run }: Context<ForgeAction>): Move<Stages, null> {
  const commit = foreignHead(run);
  if (commit === null) return done(null);
  const unpushed = run.head !== run.published;
  return to('adopt', operation(unpushed ? { kind: 'sync', commit, movesBase: false } : { kind: 'undo', to: commit }));
}

/** One exchange with the forge, taking in any foreign push that it brings to light. */
export const forge = flow<ForgeAction, Stages, null>('forge', {
  start: (c) => (foreignHead(c.run) === null ? to('call', operation({ kind: 'forge', action: c.input })) : adopt(c)),
  after: {
    call(c, outcome) {
      const failure = outcome.kind === 'forge' ? outcome.failure : null;
      return failure === null || foreignHead(c.run) !== null
        ? adopt(c)
        : ask(question('delivery_failed', `${failure} Nothing is lost; resume to try again.`));
    },
    adopt: () => done(null),
  },
});
