import { ask, done, type FlowContext, type FlowMove, flow, hold, question, to } from '../decision/flow.ts';
import type { RunRecord } from '../model/run.ts';
import type { ForgeAction } from '../model/steps.ts';
import { isoTime } from '../model/world.ts';
import { forgePause } from '../policy/forge-trouble.ts';
import { type OperationResult, operation } from './operation.ts';

type Stages = { call: OperationResult; adopt: OperationResult };
type C = FlowContext<ForgeAction>;
type Next = FlowMove<Stages, null>;

const hasUnpushedWork = ({ head, forge: { published, adopted } }: RunRecord): boolean =>
  head !== published && !adopted.includes(head);

/** A commit that someone else pushed to the pull request, or reset its branch to. */
export function foreignHead(run: RunRecord): string | null {
  const head = run.forge.pullRequest?.state === 'open' ? run.forge.pullRequest.head : null;
  if (head === null || head === run.head) return null;
  const isKnown =
    head === run.base || run.forge.adopted.includes(head) || run.work.heads.some((ours) => ours.head === head);
  return isKnown && hasUnpushedWork(run) ? null : head;
}

/** The pull request may have been merged, closed or pushed to since it was last read. */
export const mustReadPullRequest = (run: RunRecord): boolean =>
  run.forge.pullRequest?.state === 'open' && (!run.forge.isFresh || foreignHead(run) !== null);

function adopt({ run }: C): Next {
  const commit = foreignHead(run);
  if (commit === null) return done(null);
  const merges = hasUnpushedWork(run);
  return to('adopt', operation(merges ? { kind: 'sync', commit, movesBase: false } : { kind: 'undo', to: commit }));
}

/** Nobody need be asked about a rate limit or an outage. */
function call(c: C): Next {
  const pause = forgePause(c.run);
  if (pause && pause.until > c.world.now)
    return hold({ state: 'waiting', reason: 'forge_checks', until: isoTime(pause.until), detail: pause.detail });
  return to('call', operation({ kind: 'forge', action: c.input }));
}

/** One exchange with the forge, taking in any foreign push that it brings to light. */
export const forge = flow<ForgeAction, Stages, null>('forge', {
  start(c) {
    if (foreignHead(c.run) !== null) return adopt(c);
    // The facts may have changed during the wait, so the calling flow decides again whether this action is still due.
    const next = call(c);
    return c.held !== null && next.kind !== 'hold' ? done(null) : next;
  },
  after: {
    call(c, outcome) {
      if (outcome.kind !== 'forge' || outcome.failure === null || foreignHead(c.run) !== null) return adopt(c);
      if (forgePause(c.run)) return call(c);
      // A conflict is resolved, and an unmet rule is waited for.
      if (c.input === 'merge' && outcome.pullRequest?.mergeState) return done(null);
      return ask(question('delivery_failed', `${outcome.failure} Nothing is lost; resume to try again.`));
    },
    adopt: () => done(null),
  },
});
