// The checks that a repository calls for. GitHub lists a check only once it has been created, which can take hours.
import { LRUCache } from 'lru-cache';
import { repositories } from '../../workspace/history/git-repositories.ts';
import type { CheckListing } from './check-listing.ts';
import { hasStatus } from './client.ts';
import type { BranchChanges } from './remote.ts';
import type { HostedRepository } from './repository.ts';
import { ChecksOfBranch, ChecksOfRule, type Pull, type Workflow, Workflows } from './schemas.ts';
import { isSureToStart } from './workflow-triggers.ts';

const KEPT_MS = 5 * 60_000;
const UNREADABLE = 'checks that the token may not read';

/** Some tokens, plans and servers have no such thing to read. */
const orNone = <T>(reading: Promise<T[]>): Promise<T[]> =>
  reading.catch((error) => (hasStatus(error, 403, 404) ? [] : Promise.reject(error)));

async function requiredChecks(repository: HostedRepository, branch: string): Promise<string[]> {
  const byRules = await orNone(repository.list('/rules/branches/{branch}', { branch }, ChecksOfRule.array()));
  return [...byRules.flat(), ...(await orNone(repository.get('/branches/{branch}', { branch }, ChecksOfBranch)))];
}

async function workflowsFor(repository: HostedRepository, pull: Pull, head: string): Promise<Workflow[]> {
  const all = await orNone(repository.list('/actions/workflows', {}, Workflows));
  const active = all.filter(({ state, path }) => state === 'active' && path.startsWith('.github/'));
  if (active.length === 0) return [];
  const paths = active.map(({ path }) => path);
  const files = await repositories.readFiles(repository.remote.local.cwd, head, paths);
  let changes: Promise<BranchChanges> | undefined;
  const changed = (which: keyof BranchChanges) => async (): Promise<string[]> => {
    changes ??= repository.remote.changesOf(head, pull.base.ref);
    return (await changes)[which];
  };
  const events = {
    pull_request: { branch: pull.base.ref, changedFiles: changed('all') },
    // A push is filtered by what it brings, and that is at least the last commit.
    push: { branch: pull.head.ref, changedFiles: changed('inLastCommit') },
  };
  const starts = await Promise.all(active.map(({ path }) => isSureToStart(files[path] ?? '', events)));
  return active.filter((_, index) => starts[index]);
}

export class ExpectedChecks {
  private readonly known = new LRUCache<string, { required: string[]; workflows: Workflow[] }>({
    max: 1000,
    ttl: KEPT_MS,
  });

  /** The required checks, and the workflows that must start, of which there is no sign. `statuses` are the commit's. */
  async missing(
    repository: HostedRepository,
    pull: Pull,
    head: string,
    listing: CheckListing,
    statuses: string[],
  ): Promise<string[]> {
    const key = `${repository.key} ${pull.base.ref} ${head}`;
    const expected = this.known.get(key) ?? {
      required: await requiredChecks(repository, pull.base.ref),
      workflows: listing.workflowRuns ? await workflowsFor(repository, pull, head) : [],
    };
    if (!this.known.has(key)) this.known.set(key, expected);

    const { checks, workflowRuns, isWhole, hasSuperseded } = listing;
    const seen = new Set([...checks.map(({ name }) => name), ...statuses].map((name) => name.toLowerCase()));
    // Of checks that the token cannot read, only the state of the pull request tells.
    const required = isWhole || pull.mergeable_state === 'blocked' ? expected.required : [];
    const hidesTrouble = !isWhole && !hasSuperseded && pull.mergeable_state === 'unstable';
    const names = [
      ...required.filter((name) => !seen.has(name.toLowerCase())),
      ...expected.workflows
        .filter(({ id }) => !workflowRuns?.some((run) => run.workflow_id === id))
        .map(({ name }) => name),
      ...(hidesTrouble ? [UNREADABLE] : []),
    ];
    return [...new Set(names)];
  }
}
