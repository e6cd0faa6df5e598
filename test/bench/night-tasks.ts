// Finds commits of a repository that can be done as tasks side by side, and a base that lacks them all.
import { spawnSync } from 'node:child_process';
import { kindOfPath } from '../../apps/server/src/core/patterns/path-kinds.ts';
import type { Repository } from '../support/repository.ts';

const COMMITS_TRIED = 2000;
const LOCK_FILE = /[.-]lock(b|\.json|\.yaml)?$|go\.sum$/;

export interface Task {
  commit: string;
  subject: string;
}

export const applyCommand = (commit: string, options = '') =>
  `git diff-tree --binary -p ${commit}^ ${commit} | git apply ${options}`;

/** One install must serve every choice of them, so none may touch a manifest or a lock file. */
function changesCodeAlone(repo: Repository, commit: string) {
  const paths = repo.changed(`${commit}^`, commit);
  const kinds = paths.map((path) => kindOfPath(path, false));
  return kinds.includes('code') && !kinds.includes('manifest') && !paths.some((path) => LOCK_FILE.test(path));
}

/**
 * Takes the latest commits out of `tip`, and leaves the branch `main` without them. A commit is taken if the checks pass
 * without it, both alone and together with those taken before. So landing them all, in any order, gives `tip` again.
 */
export function takeOutTasks(repo: Repository, tip: string, count: number, checks: string, env: NodeJS.ProcessEnv) {
  const succeeds = (command: string) =>
    spawnSync('sh', ['-c', command], { cwd: repo.path, env, stdio: 'ignore' }).status === 0;
  const tasks: Task[] = [];
  let base = tip;
  const undo = (commit: string, from: string) => {
    repo.git('reset', '--quiet', '--hard', from);
    return succeeds(applyCommand(commit, '--reverse --index'));
  };
  const history = ['--first-parent', '--min-parents=1', `--max-count=${COMMITS_TRIED}`, '--format=%h %s', tip];
  for (const line of repo.git('log', ...history).split('\n')) {
    const [commit, ...words] = line.split(' ');
    if (!changesCodeAlone(repo, commit) || !undo(commit, base) || !undo(commit, tip) || !succeeds(checks)) continue;
    if (!undo(commit, base)) continue;
    const tree = repo.git('write-tree');
    if (base !== tip && !succeeds(checks)) continue;
    base = repo.git('commit-tree', '-p', base, '-m', `Take out ${commit}`, tree);
    if (tasks.push({ commit, subject: words.join(' ') }) === count) break;
  }
  repo.git('reset', '--quiet', '--hard', base);
  if (tasks.length < count)
    throw new Error(`Only ${tasks.length} of its commits can be taken out and pass the checks. Give --runs.`);
  return tasks;
}
