// After a backup is restored, the head of a run whose branch has since been deleted is only under `refs/countersign/`.
import type { ForgottenLanding } from '../../core/model/results.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { type GitOptions, git } from '../git.ts';
import { inspectHead } from './foreign-heads.ts';
import { findLanding, readProgress } from './landed-change.ts';

/** The ids of the runs that have commits kept in the repository. */
export async function runsWithKeptCommits(options: GitOptions): Promise<Set<string>> {
  const names = await git(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/countersign'], options);
  return new Set(names.split('\n').flatMap((name) => name.split('/', 1)));
}

/** Undone work is kept there too, so a commit counts only if the run does not know it and `tip` has all its change. */
export async function findForgottenLanding(
  run: RunRecord,
  tip: string,
  options: GitOptions,
): Promise<ForgottenLanding | null> {
  const args = ['for-each-ref', '--sort=-committerdate', '--format=%(objectname)', `refs/countersign/${run.id}`];
  const known = ['', run.base, ...run.work.heads.map(({ head }) => head)];
  for (const head of (await git(args, options)).split('\n').filter((kept) => !known.includes(kept))) {
    const { newBase } = await inspectHead(run, head, options);
    if (newBase?.differsFromBase === false) continue;
    const change = { forkPoint: newBase?.forkPoint ?? run.merge.forkPoint, base: newBase?.base ?? run.base, head };
    const commit = await findLanding(change, await readProgress(change.forkPoint, tip, options), options);
    if (commit !== null) return { head, newBase, commit };
  }
  return null;
}
