import type { Basis, IssueTask, Run } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import type { PushRemote } from '../../core/model/jobs.ts';
import { Refusal } from '../../core/model/refusal.ts';
import type { PullRequestReport } from '../../core/model/results.ts';
import { Locks } from '../../workspace/locks.ts';
import type { StartingPoint } from '../../workspace/repositories.ts';
import { type Forge, type ForgeOptions, type LabelledIssue, RateLimited } from '../forge.ts';
import { GitHubClient, hasStatus, withRetries } from './client.ts';
import { LabelledIssues, readIssue } from './issues.ts';
import { RunPullRequest } from './pull-request.ts';
import { Remote } from './remote.ts';
import { endedReport, ReportReader } from './reports.ts';
import { HostedRepository } from './repository.ts';
import { commitStatusOf } from './texts.ts';
import { GitHubToken } from './token.ts';

const CACHED_RUNS = 5000;

/** Turns a failure into a `Refusal`, for calls that a user is waiting on. */
function asRefusal(error: Error): never {
  if (error instanceof RateLimited) throw new Refusal('too_many', error.message);
  throw new Refusal(hasStatus(error, 404, 410) ? 'not_found' : 'invalid', error.message);
}

export class GitHub implements Forge {
  private readonly token: GitHubToken;
  private readonly client: GitHubClient;
  private readonly reports: ReportReader;
  private readonly issues = new LabelledIssues();
  private readonly runLocks = new Locks();
  /** The version of each run that its pull request shows. */
  private readonly shownVersions = new LRUCache<string, number>({ max: CACHED_RUNS });

  constructor(private readonly forgeOptions: ForgeOptions) {
    this.token = new GitHubToken(forgeOptions);
    this.client = new GitHubClient(forgeOptions, this.token);
    this.reports = new ReportReader(forgeOptions);
  }

  startingPoint(repo: string, base: string | undefined): Promise<StartingPoint> {
    return this.inRepository(repo, async (repository) => {
      const { remote } = repository;
      // Asked even when a base is given, to find a bad token before any agent is paid.
      const { default_branch } = await repository.describe();
      const prefix = ['refs/heads/', `refs/remotes/${remote.name}/`, `${remote.name}/`].find((each) =>
        base?.startsWith(each),
      );
      const baseRef = base?.slice(prefix?.length) ?? default_branch;
      const tip = await remote.fetch(baseRef);
      if (tip === null)
        throw new Error(
          `A pull request needs a branch of ${remote.name} as its base, and "${baseRef}" is none. Push it first.`,
        );
      return { repo, base: tip, baseRef };
    }).catch(asRefusal);
  }

  pushRemote(repo: string): Promise<PushRemote> {
    return this.inRepository(repo, async ({ remote }) => ({ name: remote.name, url: await remote.pushUrl() }));
  }

  publish(run: Run, basis: Basis): Promise<{ report: PullRequestReport; published: boolean }> {
    return this.forRun(run, async (pullRequest, repository) => {
      const existing = await pullRequest.find();
      if (existing?.state === 'closed') return { report: endedReport(run, existing), published: false };
      await repository.remote.uploadLfsObjects(run.head, run.baseRef);
      const { pushed: published } = await repository.remote.push(run.head, run.branch);
      const pull = existing ?? (await pullRequest.open());
      if (existing) await pullRequest.updateDescription(existing);
      if (published) await pullRequest.setStatus(run.head, commitStatusOf(run, basis));
      const tip = published ? run.head : await repository.remote.fetch(run.branch);
      return { report: await this.reports.read(repository, run, pull, tip), published };
    });
  }

  inspect(run: Run): Promise<PullRequestReport> {
    return this.forRun(run, async (pullRequest, repository) =>
      this.reports.read(repository, run, await pullRequest.read()),
    );
  }

  async updateDescription(run: Run): Promise<void> {
    if (this.shownVersions.get(run.id) === run.version) return;
    await this.forRun(run, async (pullRequest) => pullRequest.updateDescription(await pullRequest.read()));
    this.shownVersions.set(run.id, run.version);
  }

  setStatus(run: Run, commit: string, basis: Basis | null): Promise<void> {
    return this.forRun(run, (pullRequest) => pullRequest.setStatus(commit, commitStatusOf(run, basis)));
  }

  withdrawStatus(run: Run, commit: string): Promise<void> {
    return this.forRun(run, async (pullRequest) => {
      if (await pullRequest.saysSuccess(commit)) await pullRequest.setStatus(commit, commitStatusOf(run, null));
    });
  }

  merge(run: Run, basis: Basis): Promise<PullRequestReport> {
    return this.forRun(run, async (pullRequest, repository) => {
      const pull = await pullRequest.read();
      if (pull.state === 'closed') return endedReport(run, pull);
      await pullRequest.setStatus(run.head, commitStatusOf(run, basis));
      if (await pullRequest.merge(pull)) return { ...endedReport(run, pull), state: 'merged', head: run.head };
      return this.reports.read(repository, run, pull, await repository.remote.fetch(run.branch));
    });
  }

  close(run: Run): Promise<PullRequestReport | null> {
    return this.forRun(run, async (pullRequest) => {
      const pull = await pullRequest.find();
      if (pull?.state !== 'open') return pull && endedReport(run, pull);
      await pullRequest.setStatus(pull.head.sha, commitStatusOf(run, null));
      return endedReport(run, await pullRequest.close(pull));
    });
  }

  issue(repo: string, number: number): Promise<IssueTask> {
    return this.inRepository(repo, (repository) => readIssue(repository, number)).catch(asRefusal);
  }

  labelledIssues(repo: string, label: string): Promise<LabelledIssue[]> {
    return this.inRepository(repo, (repository) => this.issues.list(repository, label));
  }

  /** One at a time for each run, so that a slow poll never overwrites what a later step has written. */
  private forRun<T>(
    run: Run,
    work: (pullRequest: RunPullRequest, repository: HostedRepository) => Promise<T>,
  ): Promise<T> {
    return this.runLocks.exclusive(run.id, () =>
      this.inRepository(run.repo, (repository) =>
        work(new RunPullRequest(repository, run, this.forgeOptions.scrubberOf), repository),
      ),
    );
  }

  private async inRepository<T>(repo: string, work: (repository: HostedRepository) => Promise<T>): Promise<T> {
    const repository = new HostedRepository(this.client, await Remote.of(repo, this.forgeOptions, this.token));
    return withRetries(() => work(repository));
  }
}
