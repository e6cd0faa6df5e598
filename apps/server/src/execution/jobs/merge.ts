import type { CheckResult } from '@countersign/shared';
import type { Work } from '../../core/model/jobs.ts';
import type { StepResult } from '../../core/model/results.ts';
import { SetupFailure } from '../../workspace/checkout.ts';
import { writeCommit } from '../../workspace/commit.ts';
import { isAncestor } from '../../workspace/fast-forward.ts';
import { GitError } from '../../workspace/git.ts';
import { repositories } from '../../workspace/history.ts';
import { Locks } from '../../workspace/locks.ts';
import { beginMerge } from '../../workspace/merging.ts';
import { type LentCheckout, withCleanCheckout } from '../checkouts/lent-checkout.ts';
import { runChecks } from './checks.ts';
import type { JobContext } from './context.ts';
import { land } from './landing.ts';
import type { JobOutcome, RunningStep } from './step.ts';
import { mergeCommitOptions } from './sync.ts';

type MergeWork = Extract<Work, { kind: 'merge' }>;
type Merge = JobOutcome<Extract<StepResult, { kind: 'merge' }>>;
type MergeVerdict = Pick<Merge, 'status' | 'message' | 'checks' | 'failedTree'>;
/** The commit that the base branch can be moved to, or else the reason why there is none. */
type Candidate = { commit: string; checks: CheckResult[] } | MergeVerdict;

/** How often the merge is tried again because the base branch moved meanwhile. */
const MAX_ATTEMPTS = 5;

const mergeLocks = new Locks();

const refused = (message: string, checks: CheckResult[] = []): MergeVerdict => ({ status: 'refused', message, checks });

async function mergeAndCheck(
  step: RunningStep,
  checkout: LentCheckout,
  work: MergeWork,
  baseTip: string,
): Promise<Candidate> {
  const { worktree } = checkout.files;
  await checkout.checkOut(baseTip);
  const conflicts = await beginMerge(worktree, work.head);
  if (conflicts.length > 0) {
    return { status: 'conflict', message: `It conflicts with ${work.into} in ${conflicts.join(', ')}.`, checks: [] };
  }
  await writeCommit(worktree, work.message, mergeCommitOptions(step, baseTip));
  const merged = await worktree.git(['rev-parse', 'HEAD']);
  if (work.commands.length === 0) return { commit: merged, checks: [] };

  const tree = await worktree.git(['rev-parse', 'HEAD^{tree}']);
  const known = work.failedTrees?.find((failed) => failed.tree === tree);
  const pass = { commit: merged, commands: work.commands, rerunFailures: true };
  const checks = known ? [known.check] : await runChecks(step, checkout, pass);
  const last = checks.at(-1);
  if (!last || last.status === 'passed') return { commit: merged, checks };
  if (last.status === 'error') return refused(`"${last.command}" could not start on the merge commit.`, checks);
  const message = `"${last.command}" fails once merged with ${work.into}.`;
  // Setup has no second try, and may have failed for want of a network, which says nothing about the tree.
  return {
    status: 'checks_failed',
    message,
    checks,
    ...(work.commands.includes(last.command) && { failedTree: tree }),
  };
}

/** Null if the base moved meanwhile. */
async function attempt(
  step: RunningStep,
  context: JobContext,
  work: MergeWork,
  baseTip: string,
): Promise<MergeVerdict | null> {
  const { location } = context;
  const merged = { status: 'merged', message: `Merged into ${work.into}.` } as const;
  if (await isAncestor(location, work.head, baseTip)) return { ...merged, checks: [] };
  if (baseTip !== work.forkPoint && !(await isAncestor(location, work.forkPoint, baseTip))) {
    return refused(
      `${work.into} was rewritten since the run began, and merging would bring back the commits that it dropped. Rerun the task, or pick its commits by hand.`,
    );
  }

  const candidate = (await isAncestor(location, baseTip, work.head))
    ? { commit: work.head, checks: [] }
    : await withCleanCheckout(step, context, (checkout) => mergeAndCheck(step, checkout, work, baseTip));
  if ('status' in candidate) return candidate;
  step.signal.throwIfAborted();
  const result = await land(step, location, { branch: work.into, from: baseTip, to: candidate.commit });
  if (result.status === 'refused') return refused(result.message, candidate.checks);
  return result.status === 'moved' ? { ...merged, checks: candidate.checks } : null;
}

async function mergeWithRetries(step: RunningStep, context: JobContext, work: MergeWork): Promise<MergeVerdict> {
  for (let round = 0; round < MAX_ATTEMPTS; round++) {
    const baseTip = await repositories.tip(context.location.repo, work.into);
    if (!baseTip) return refused(`The branch ${work.into} no longer exists. Restore it, or merge by hand.`);
    const verdict = await attempt(step, context, work, baseTip).catch((error) => {
      if (step.signal.aborted || !(error instanceof GitError || error instanceof SetupFailure)) throw error;
      return refused(error.message);
    });
    if (verdict) return verdict;
    step.transcript.add('notice', `${work.into} moved meanwhile, so the merge starts again.`);
  }
  return refused(
    `${work.into} moved ${MAX_ATTEMPTS} times while the merge was checked. Resume the run when it is quieter.`,
  );
}

export async function merge(step: RunningStep, context: JobContext, work: MergeWork): Promise<Merge> {
  const { repo, commonDir } = context.location;
  const verdict = await mergeLocks.exclusive(commonDir, () => mergeWithRetries(step, context, work), step.signal);
  step.transcript.add('notice', verdict.message);
  return { kind: 'merge', ...verdict, baseTip: (await repositories.tip(repo, work.into)) ?? step.job.workplace.base };
}
