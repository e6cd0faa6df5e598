import type { LandWork } from '../../../core/model/jobs.ts';
import type { LandResult } from '../../../core/model/results.ts';
import { TransferError } from '../../../forge/remote-output.ts';
import { GitError } from '../../../workspace/git.ts';
import { repositories } from '../../../workspace/history/git-repositories.ts';
import type { WorktreeLocation } from '../../../workspace/worktree.ts';
import type { JobContext } from '../context.ts';
import type { JobOutcome, RunningStep } from '../step.ts';
import { type BaseBranch, holds, readBase, tipToBuildOn, UnusableBase, type Upstream } from './base-branch.ts';
import { moveBranch } from './branch-move.ts';

type Landing = Omit<JobOutcome<LandResult>, 'kind'>;

const landed = ({ into }: LandWork): Landing => ({ status: 'landed', message: `Merged into ${into}.` });
const raced = (branch: string): Landing => ({
  status: 'raced',
  message: `${branch} moved meanwhile, so the merge starts again.`,
});

async function landHere(step: RunningStep, location: WorktreeLocation, work: LandWork, tip: string): Promise<Landing> {
  const { into, from, to } = work;
  if (await holds(location, tip, to)) return landed(work);
  if (tip !== from) return raced(into);
  step.signal.throwIfAborted();
  const result = await moveBranch(step, location, { branch: into, from, to });
  if (result.status === 'refused') return result;
  return result.status === 'moved' ? landed(work) : raced(into);
}

/** Null once the remote has the commit. */
async function push(step: RunningStep, { remote, branch, name }: Upstream, to: string): Promise<Landing | null> {
  try {
    await remote.uploadLfsObjects(to, branch);
    return (await remote.push(to, branch)).pushed ? null : raced(name);
  } catch (error) {
    step.signal.throwIfAborted();
    if (!(error instanceof TransferError)) throw error;
    // The connection may have broken after the remote took the push.
    const tip = await remote.fetch(branch).catch(() => undefined);
    if (tip && (await remote.contains(tip, to))) return null;
    return { status: tip === undefined ? 'unknown' : 'refused', message: error.message };
  }
}

/** Brings the local branch up to what was pushed. Gives the reason if it cannot. */
async function followPush(
  step: RunningStep,
  location: WorktreeLocation,
  { into, to }: LandWork,
): Promise<string | null> {
  const from = await repositories.tip(location.repo, into);
  if (from && (await holds(location, from, to))) return null;
  if (!from || !(await holds(location, to, from))) return 'It was changed meanwhile.';
  const result = await moveBranch(step, location, { branch: into, from, to });
  if (result.status === 'refused') return result.message.replace(/(,? then|\. Then) resume the run\.$/, '.');
  return result.status === 'raced' ? 'It was changed meanwhile.' : null;
}

/** The push decides: what the remote has is merged, even if the user's own branch cannot follow. */
async function landUpstream(
  step: RunningStep,
  location: WorktreeLocation,
  work: LandWork,
  base: BaseBranch & { upstream: Upstream },
): Promise<Landing> {
  const { upstream } = base;
  if (!upstream.tip || !(await holds(location, upstream.tip, work.to))) {
    if ((await tipToBuildOn(location, base)) !== work.from) return raced(work.into);
    const failure = await push(step, upstream, work.to);
    if (failure) return failure;
  }
  const why = await followPush(step, location, work).catch((error: Error) => error.message);
  const message = `It is on ${upstream.name}, but your own ${work.into} was left behind and needs a pull. ${why}`;
  return { ...landed(work), pushedTo: upstream.name, ...(why !== null && { leftBehind: { message } }) };
}

async function attempt(step: RunningStep, location: WorktreeLocation, work: LandWork): Promise<Landing> {
  const { local, upstream } = await readBase(step, location, work);
  return upstream ? landUpstream(step, location, work, { local, upstream }) : landHere(step, location, work, local);
}

export async function land(
  step: RunningStep,
  { location }: JobContext,
  work: LandWork,
): Promise<JobOutcome<LandResult>> {
  const landing = await attempt(step, location, work).catch((error): Landing => {
    if (step.signal.aborted || !(error instanceof GitError || error instanceof UnusableBase)) throw error;
    // An earlier try of this landing may have got further.
    return { status: 'unknown', message: error.message };
  });
  step.transcript.add('notice', landing.leftBehind?.message ?? landing.message);
  return { kind: 'land', ...landing };
}
