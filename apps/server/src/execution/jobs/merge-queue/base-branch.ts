// The branch that the merge queue lands on, here and on its remote.

import type { LandWork } from '../../../core/model/jobs.ts';
import { type GitRemote, upstreamOf } from '../../../forge/remote.ts';
import { isAncestor, isKnownAncestor } from '../../../workspace/ancestry.ts';
import { scanHistory } from '../../../workspace/commits/history-scan.ts';
import { gitOptionsOf } from '../../../workspace/git.ts';
import { repositories } from '../../../workspace/history/git-repositories.ts';
import type { WorktreeLocation } from '../../../workspace/worktree.ts';
import { MARKER_VARIABLE } from '../../processes/end-processes.ts';
import type { RunningStep } from '../step.ts';

/** Nothing can land on the branch as it is. The message says what to do. */
export class UnusableBase extends Error {}

export interface Upstream {
  remote: GitRemote;
  branch: string;
  /** Such as `origin/main`. */
  name: string;
  /** Null if the remote has no such branch yet. */
  tip: string | null;
}

export interface BaseBranch {
  local: string;
  /** Freshly fetched. Null without `merge.push`. */
  upstream: Upstream | null;
}

export const holds = (location: WorktreeLocation, tip: string, commit: string): Promise<boolean> =>
  isKnownAncestor(commit, tip, gitOptionsOf(location));

async function fetchUpstream(step: RunningStep, repo: string, into: string): Promise<Upstream> {
  // The marker lets the next runner end a push that this one's death has left running.
  const env = { ...step.launch.env, [MARKER_VARIABLE]: step.marker };
  try {
    const { remote, branch } = await upstreamOf(repo, into, env, step.signal);
    return { remote, branch, name: `${remote.name}/${branch}`, tip: await remote.fetch(branch) };
  } catch (error) {
    step.signal.throwIfAborted();
    throw new UnusableBase((error as Error).message);
  }
}

export async function readBase(
  step: RunningStep,
  { repo }: WorktreeLocation,
  { into, push }: Pick<LandWork, 'into' | 'push'>,
): Promise<BaseBranch> {
  const upstream = push ? await fetchUpstream(step, repo, into) : null;
  const local = await repositories.tip(repo, into);
  if (!local) throw new UnusableBase(`The branch ${into} no longer exists. Restore it, or merge by hand.`);
  return { local, upstream };
}

/** The later of the two tips. Null if each has commits that the other lacks. */
export async function tipToBuildOn(
  location: WorktreeLocation,
  { local, upstream }: BaseBranch,
): Promise<string | null> {
  const remote = upstream?.tip ?? local;
  if (remote === local || (await isAncestor(local, remote, gitOptionsOf(location)))) return remote;
  return (await isAncestor(remote, local, gitOptionsOf(location))) ? local : null;
}

/** The runs' own commits have been scanned, but a push also takes along those of the base that its upstream lacks. */
export async function checkUnpushed(step: RunningStep, base: string, upstream: Upstream): Promise<void> {
  const { remote, name, tip } = upstream;
  if (base === tip) return;
  const shared = tip === null ? await remote.lastSharedWith(base, null) : [tip];
  const [finding] = shared ? await scanHistory(remote.local, base, shared, step.secrets) : [];
  if (finding)
    throw new UnusableBase(
      `The push would take along commits of yours that ${name} lacks. ${finding.text} Push or mend those commits yourself, then resume the run.`,
    );
}
