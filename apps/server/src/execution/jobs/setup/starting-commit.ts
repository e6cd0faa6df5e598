// Puts a branch on which nothing has been written at the commit that its work starts from.

import type { EarlierWork, PrepareWork } from '../../../core/model/jobs.ts';
import { isAncestor, isKnownAncestor } from '../../../workspace/ancestry.ts';
import { fallbackIdentity } from '../../../workspace/config.ts';
import { gitOptionsOf } from '../../../workspace/git.ts';
import { SetupFailure } from '../../../workspace/setup/setup-failure.ts';
import { tryWritingFiles, writeFiles } from '../../../workspace/unwritten-files.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import { findWorktree } from '../../../workspace/worktree-lifecycle.ts';
import type { JobContext } from '../context.ts';

type Latest = NonNullable<PrepareWork['latest']>;

async function resetTo(worktree: Worktree, commit: string): Promise<void> {
  if ((await worktree.tip()) !== commit) await writeFiles(worktree, ['reset', '--quiet', '--hard', commit]);
}

/** False if the work that the run comes after conflicts with the latest base. The branch is then at `otherwise`. */
async function moveToLatest(worktree: Worktree, latest: Latest, otherwise: string): Promise<boolean> {
  await resetTo(worktree, latest.commit);
  try {
    await mergeDependencies(worktree, latest);
    return true;
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    await resetTo(worktree, otherwise);
    return false;
  }
}

/** For a worktree that has just been checked out. Recording its base marks it as complete. */
export async function startNewWorktree(
  worktree: Worktree,
  base: string,
  work: Omit<PrepareWork, 'kind'>,
): Promise<void> {
  const { include, latest } = work;
  // The branch may have outlived an earlier worktree, and someone may have committed to it.
  const holdsNoWork = async ({ commit }: Latest): Promise<boolean> => {
    const tip = (await worktree.tip()) ?? base;
    return tip === commit || tip === base || isAncestor(tip, commit, gitOptionsOf(worktree.location));
  };
  if (latest && (await holdsNoWork(latest)) && (await moveToLatest(worktree, latest, base)))
    return worktree.notes.record({ base: await worktree.tip(), forkPoint: latest.commit });
  await mergeDependencies(worktree, work);
  worktree.notes.record({ base: include.length > 0 ? await worktree.tip() : base });
}

/** For a worktree that an earlier try has made. Unless it holds work, it starts again, and its setup is due again. */
export async function restartIfUntouched({ location }: JobContext, work: PrepareWork): Promise<void> {
  const { include, latest } = work;
  const worktree = include.length > 0 || latest ? findWorktree(location) : null;
  const base = worktree?.notes.base;
  if (!worktree || !base || !(await worktree.isCleanAt(base))) return;
  let { forkPoint } = worktree.notes;
  if (latest?.commit === forkPoint) await mergeDependencies(worktree, latest);
  else if (latest && (await moveToLatest(worktree, latest, base))) forkPoint = latest.commit;
  else await mergeDependencies(worktree, work);
  const tip = await worktree.tip();
  worktree.notes.record({ base: tip, forkPoint, ...(tip !== base && { setup: null }) });
}

async function mergeEarlierCommit(worktree: Worktree, commit: string, flags: string[] = []): Promise<void> {
  const config = fallbackIdentity(await worktree.config());
  const options = ['--ff', '--no-gpg-sign', '--no-verify-signatures', '--no-autostash', ...flags];
  const args = ['merge', ...options, '-m', `chore: merge ${commit.slice(0, 12)}`, commit];
  const merge = await tryWritingFiles(worktree, args, { config });
  if (merge.code === 0) return;
  await writeFiles(worktree, ['reset', '--quiet', '--hard']);
  throw new SetupFailure(
    `Commit ${commit.slice(0, 12)}, which this run comes after, does not merge into its base.`,
    `${merge.stdout}${merge.stderr}`,
  );
}

/** Merges the commits of the runs that this one comes after. */
async function mergeDependencies(worktree: Worktree, { include, landedWithin = [] }: EarlierWork): Promise<void> {
  // A worker's copy of the repository may lack a commit that is not on the base.
  const holds = (tip: string, commit: string): Promise<boolean> =>
    isKnownAncestor(commit, tip, gitOptionsOf(worktree.location));
  for (const included of include) {
    // Git does not know that a squashed head has landed, and would set what was built on that head against it.
    for (const { head, commit } of landedWithin)
      if ((await holds(worktree.ref, commit)) && (await holds(included, head)))
        await mergeEarlierCommit(worktree, head, ['--strategy=ours']);
    await mergeEarlierCommit(worktree, included);
  }
}
