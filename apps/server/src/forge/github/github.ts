import type { Basis, IssueTask, Run } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import type { StandingChange } from '../../core/model/issue-standing.ts';
import type { PushRemote } from '../../core/model/jobs.ts';
import { Refusal } from '../../core/model/refusal.ts';
import type { PullRequestReport } from '../../core/model/results.ts';
import type { StartingPoint } from '../../workspace/history/repositories.ts';
import { Locks } from '../../workspace/locks.ts';
import {
  type Forge,
  type ForgeOptions,
  type LabelledIssue,
  RateLimited,
  TransientFailure,
  UnsettledMerge,
} from '../forge.ts';
import { CheckReader } from './checks.ts';
import { GitHubClient, hasStatus, withRetries } from './client.ts';
import { labelIssue } from './issue-labels.ts';
import { LabelledIssues, readIssue } from './issues.ts';
import { leaveQueue } from './merge-queue.ts';
import { RunPullRequest } from './pull-request.ts';
import { Remote } from './remote.ts';
import { endedReport, ReportReader } from './reports.ts';
import { HostedRepository } from './repository.ts';
import { saysSuccess, setStatus } from './statuses.ts';
import { commitStatusOf } from './texts.ts';
import { GitHubToken } from './token.ts';

const CACHED_RUNS = 5000;
/** GitHub refuses a merge that meets another one. */
const MET_ANOTHER_MERGE = /base branch was modified|merge already in progress/i;

type RunWork<T> = (pullRequest: RunPullRequest, repository: HostedRepository) => Promise<T>;

/** Turns a failure into a `Refusal`, for calls that a user is waiting on. */
function asRefusal(error: Error): never {
  if (error instanceof RateLimited) throw new Refusal('too_many', error.message);
  throw new Refusal(hasStatus(error, 404, 410) ? 'not_found' : 'invalid', error.message);
}

export class GitHub implements Forge {
  private readonly token: GitHubToken;
  private readonly client: GitHubClient;
  private readonly checks: CheckReader;
  private readonly reports: ReportReader;
  private readonly issues = new LabelledIssues();
  private readonly runLocks = new Locks();
  /** The version of each run that its pull request shows. */
  private readonly shownVersions = new LRUCache<string, number>({ max: CACHED_RUNS });

  constructor(private readonly forgeOptions: ForgeOptions) {
    this.token = new GitHubToken(forgeOptions);
    this.client = new GitHubClient(forgeOptions, this.token);
    this.checks = new CheckReader(forgeOptions.log);
    this.reports = new ReportReader(forgeOptions, this.checks);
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
      await this.checks.checkAccess(repository, tip);
      return { repo, base: tip, baseRef };
    }).catch(asRefusal);
  }

  pushRemote(repo: string): Promise<PushRemote> {
    return this.inRepository(repo, async ({ remote }) => ({ name: remote.name, url: await remote.pushUrl() }));
  }

  publish(run: Run, basis: Basis, signal?: AbortSignal): ReturnType<Forge['publish']> {
    return this.forReport(run, signal, async (pullRequest, repository) => {
      const existing = await pullRequest.find();
      if (existing?.state === 'closed') return { report: endedReport(run, existing), published: false };
      await repository.remote.uploadLfsObjects(run.head, run.baseRef);
      const { pushed: published } = await repository.remote.push(run.head, run.branch);
      const { number } = existing ?? (await pullRequest.open());
      if (published) await setStatus(repository, run.head, commitStatusOf(run, basis));
      const pull = await pullRequest.numbered(number);
      await pullRequest.updateDescription(pull);
      const tip = published ? run.head : await repository.remote.fetch(run.branch);
      return { report: await this.reports.read(repository, run, pull, tip), published };
    });
  }

  inspect(run: Run, signal?: AbortSignal): Promise<PullRequestReport> {
    return this.forReport(run, signal, async (pullRequest, repository) =>
      this.reports.read(repository, run, await pullRequest.read()),
    );
  }

  async updateDescription(run: Run): Promise<void> {
    if (this.shownVersions.get(run.id) === run.version) return;
    await this.forRun(run, async (pullRequest) => pullRequest.updateDescription(await pullRequest.read()));
    this.shownVersions.set(run.id, run.version);
  }

  setStatus(run: Run, commit: string, basis: Basis | null): Promise<void> {
    return this.forRun(run, async (_, repository) => {
      await setStatus(repository, commit, commitStatusOf(run, basis));
      if (basis === null && run.pullRequest?.mergeState === 'queued')
        await leaveQueue(repository, run.pullRequest.number);
    });
  }

  withdrawStatus(run: Run, commit: string): Promise<void> {
    return this.forRun(run, async (_, repository) => {
      if (await saysSuccess(repository, commit)) await setStatus(repository, commit, commitStatusOf(run, null));
    });
  }

  merge(run: Run, basis: Basis, message: string): ReturnType<Forge['merge']> {
    let mayMerge = false;
    const merging: ReturnType<Forge['merge']> = this.forRun(run, async (pullRequest, repository) => {
      const before = await pullRequest.read();
      if (before.state === 'closed') return { report: endedReport(run, before), refusal: null };
      await setStatus(repository, run.head, commitStatusOf(run, basis));
      mayMerge = true;
      const outcome = await pullRequest.merge(before, message);
      mayMerge = outcome.is !== 'refused';
      const pull = await pullRequest.read();
      if (pull.state === 'closed') return { report: endedReport(run, pull), refusal: null };
      if (outcome.is === 'merged')
        return {
          report: { ...endedReport(run, pull), state: 'merged', head: run.head, landedAs: outcome.commit },
          refusal: null,
        };

      const report = await this.reports.read(repository, run, pull, await repository.remote.fetch(run.branch));
      if (outcome.is !== 'refused') return { report: { ...report, mergeState: 'queued' }, refusal: null };
      const refusal = `GitHub did not merge pull request #${pull.number}: ${outcome.words}.`;
      const isExplained = report.mergeState !== undefined || report.head !== run.head;
      if (!isExplained && (pull.mergeable === null || MET_ANOTHER_MERGE.test(refusal)))
        throw new TransientFailure(refusal);
      return { report, refusal };
    });
    return merging.catch((error) => {
      const passes = error instanceof TransientFailure || error instanceof RateLimited;
      throw mayMerge && passes ? new UnsettledMerge(`${error.message} The pull request may still be merged.`) : error;
    });
  }

  leaveQueue(run: Run, number: number): Promise<boolean> {
    return this.forRun(run, (_, repository) => leaveQueue(repository, number));
  }

  close(run: Run): Promise<PullRequestReport | null> {
    return this.forRun(run, async (pullRequest, repository) => {
      const pull = await pullRequest.find();
      if (pull?.state !== 'open') return pull && endedReport(run, pull);
      await setStatus(repository, pull.head.sha, commitStatusOf(run, null));
      return endedReport(run, await pullRequest.close(pull));
    });
  }

  issue(repo: string, number: number): Promise<IssueTask> {
    return this.inRepository(repo, (repository) => readIssue(repository, number)).catch(asRefusal);
  }

  labelIssue(repo: string, number: number, change: StandingChange): Promise<void> {
    return this.inRepository(repo, (repository) => labelIssue(repository, number, change));
  }

  labelledIssues(repo: string, label: string): Promise<LabelledIssue[]> {
    return this.inRepository(repo, (repository) => this.issues.list(repository, label));
  }

  /** For work that reads the checks of a head which may be waiting for them. */
  private forReport<T>(run: Run, signal: AbortSignal | undefined, work: RunWork<T>): Promise<T> {
    return this.forRun(run, work, signal).catch((error) => {
      if (error instanceof TransientFailure) this.reports.noteOutage(run);
      throw error;
    });
  }

  /** One at a time for each run, so that a slow poll never overwrites what a later step has written. */
  private forRun<T>(run: Run, work: RunWork<T>, signal?: AbortSignal): Promise<T> {
    const { scrubberOf } = this.forgeOptions;
    const withPullRequest = (repository: HostedRepository): Promise<T> =>
      work(new RunPullRequest(repository, run, scrubberOf), repository);
    return this.runLocks
      .exclusive(run.id, () => this.inRepository(run.repo, withPullRequest, signal), signal)
      .catch(async (error: Error) => {
        signal?.throwIfAborted();
        // A refusal may quote the secret that it is about.
        error.message = (await scrubberOf(run.id))(error.message);
        throw error;
      });
  }

  private async inRepository<T>(
    repo: string,
    work: (repository: HostedRepository) => Promise<T>,
    signal?: AbortSignal,
  ): Promise<T> {
    const remote = await Remote.of(repo, this.forgeOptions, this.token, signal);
    const repository = new HostedRepository(this.client, remote, signal);
    return withRetries(() => work(repository));
  }
}
