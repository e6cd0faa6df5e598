// What has run on a commit, as far as the token may see it.
import { LRUCache } from 'lru-cache';
import { GitHubError, hasStatus } from './client.ts';
import type { HostedRepository } from './repository.ts';
import { type CheckRun, CheckRuns, Jobs, type WorkflowRun, WorkflowRuns } from './schemas.ts';

export const ACTIONS_APP = 'github-actions';
export const PASSING: CheckRun['conclusion'][] = ['success', 'neutral', 'skipped'];

/** A refusal counts against the rate limit, so it is not asked for at every poll. */
const REFUSAL_KEPT_MS = 10 * 60_000;
const NO_OUTPUT = { title: '', summary: '', text: '', annotations_count: 0 };

export interface CheckListing {
  /** The checks that count. A workflow's run is among them unless its jobs tell how it ended. */
  checks: CheckRun[];
  /** A check that has been run again is left out. */
  hasSuperseded: boolean;
  /** Null if GitHub Actions cannot be read. */
  workflowRuns: WorkflowRun[] | null;
  /** False if only GitHub Actions can be read, and not the checks of other apps. */
  isWhole: boolean;
}

const isIn = (check: CheckRun, run: WorkflowRun): boolean =>
  run.check_suite_id !== undefined && check.check_suite?.id === run.check_suite_id;

/** A push and a pull request test different commits, so only a cancelled run gives way to another event's. */
const laterRunsOf = (run: WorkflowRun, all: WorkflowRun[]): WorkflowRun[] =>
  all.filter(
    ({ id, workflow_id, event, conclusion }) =>
      id > run.id &&
      workflow_id === run.workflow_id &&
      conclusion !== 'skipped' &&
      (event === run.event || run.conclusion === 'cancelled'),
  );

/** Two workflows may have a job of one name, and a job that was skipped says nothing of an earlier failure. */
function isSuperseded(check: CheckRun, checks: CheckRun[], runs: WorkflowRun[]): boolean {
  const later = checks.filter(
    ({ name, id, conclusion }) => name === check.name && id > check.id && conclusion !== 'skipped',
  );
  const wasCancelled = check.conclusion === 'cancelled';
  const run = runs.find((each) => isIn(check, each));
  if (run)
    return laterRunsOf(run, runs).some(
      (again) => wasCancelled || again.conclusion === null || later.some((each) => isIn(each, again)),
    );
  const app = check.app?.slug;
  return later.some((each) => wasCancelled || (app !== ACTIONS_APP && each.app?.slug === app));
}

/** A job is listed only once those that it needs have ended, and never if it cannot start, as with a faulty matrix. */
function isToldByJobs(run: WorkflowRun, checks: CheckRun[]): boolean {
  const jobs = checks.filter((check) => isIn(check, run));
  if (run.conclusion === null || jobs.length === 0) return false;
  return PASSING.includes(run.conclusion) || jobs.some(({ conclusion }) => !PASSING.includes(conclusion));
}

const runsAsChecks = (runs: WorkflowRun[], checks: CheckRun[]): CheckRun[] =>
  runs
    .filter((run) => !isToldByJobs(run, checks))
    .filter((run) => laterRunsOf(run, runs).length === 0)
    .map(({ id, name, conclusion, html_url }) => ({ id, name, conclusion, html_url, output: NO_OUTPUT }));

async function jobsOf(repository: HostedRepository, runs: WorkflowRun[]): Promise<CheckRun[]> {
  const checks: CheckRun[] = [];
  for (const { id: run_id, check_suite_id: suite } of runs) {
    const jobs = await repository.list('/actions/runs/{run_id}/jobs', { run_id }, Jobs);
    const check_suite = suite === undefined ? null : { id: suite };
    checks.push(...jobs.map((job) => ({ ...job, app: { slug: ACTIONS_APP }, check_suite, output: NO_OUTPUT })));
  }
  return checks;
}

export class CheckLister {
  private readonly refusals = new LRUCache<string, true>({ max: 1000, ttl: REFUSAL_KEPT_MS });

  /** A fine-grained token can never read checks, so the jobs of GitHub Actions then stand in for them. */
  async at(repository: HostedRepository, ref: string): Promise<CheckListing> {
    const [actions, checks] = [`${repository.key} actions`, `${repository.key} checks`];
    // Runs come first: once one has ended, the jobs that are read after it are final.
    const workflowRuns = await this.unlessRefused(actions, () =>
      repository.list('/actions/runs', { head_sha: ref }, WorkflowRuns),
    );
    const checkRuns = await this.unlessRefused(checks, () =>
      repository.list('/commits/{ref}/check-runs', { ref }, CheckRuns),
    );
    if (!workflowRuns && !checkRuns) {
      for (const key of [actions, checks]) this.refusals.delete(key);
      throw new GitHubError(
        'The GitHub token may read neither checks nor Actions, so it cannot tell whether CI has passed. Give it the permission "Actions: read".',
        403,
      );
    }
    const runs = workflowRuns ?? [];
    const all = checkRuns ?? (await jobsOf(repository, runs));
    const current = all.filter((check) => !isSuperseded(check, all, runs));
    return {
      checks: [...current, ...runsAsChecks(runs, all)],
      hasSuperseded: current.length < all.length,
      workflowRuns,
      isWhole: checkRuns !== null,
    };
  }

  private async unlessRefused<T>(key: string, read: () => Promise<T>): Promise<T | null> {
    if (this.refusals.has(key)) return null;
    try {
      return await read();
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      this.refusals.set(key, true);
      return null;
    }
  }
}
