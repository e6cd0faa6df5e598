import type { Basis, IssueTask, Run } from '@countersign/shared';
import { Refusal } from '../../core/model/refusal.ts';
import type { PullRequestReport } from '../../core/model/results.ts';
import { Locks } from '../../workspace/locks.ts';
import type { StartingPoint } from '../../workspace/repositories.ts';
import { type Forge, type ForgeOpening, type LabelledIssue, RateLimited } from '../forge.ts';
import { Client, hasStatus, persistently } from './client.ts';
import { labelledIssues, readIssue } from './issues.ts';
import { RunPullRequest } from './pull-request.ts';
import { Recent } from './recent.ts';
import { Remote } from './remote.ts';
import { endedReport, Reports } from './reports.ts';
import { HostedRepository } from './repository.ts';
import { Token } from './token.ts';
import { commitStatusOf } from './writings.ts';

const REMEMBERED_RUNS = 5000;

/** For a caller who is waiting for the answer. */
function refuse(error: Error): never {
  if (error instanceof RateLimited) throw new Refusal('too_many', error.message);
  throw new Refusal(hasStatus(error, 404, 410) ? 'not_found' : 'invalid', error.message);
}

export class GitHub implements Forge {
  private readonly token: Token;
  private readonly client: Client;
  private readonly reports: Reports;
  private readonly turns = new Locks();
  /** The version of each run that its pull request shows. */
  private readonly mirrored = new Recent<number>(REMEMBERED_RUNS);

  constructor(private readonly opening: ForgeOpening) {
    this.token = new Token(opening);
    this.client = new Client(opening, this.token);
    this.reports = new Reports(opening);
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
    }).catch(refuse);
  }

  publish(run: Run, basis: Basis): Promise<{ report: PullRequestReport; published: boolean }> {
    return this.forRun(run, async (pulls, repository) => {
      const existing = await pulls.find();
      if (existing?.state === 'closed') return { report: endedReport(run, existing), published: false };
      const published = await repository.remote.push(run.head, run.branch);
      const pull = existing ?? (await pulls.open());
      if (existing) await pulls.describe(existing);
      if (published) await pulls.mark(run.head, commitStatusOf(run, basis));
      const tip = published ? run.head : await repository.remote.fetch(run.branch);
      return { report: await this.reports.of(repository, run, pull, tip), published };
    });
  }

  inspect(run: Run): Promise<PullRequestReport> {
    return this.forRun(run, async (pulls, repository) => this.reports.of(repository, run, await pulls.read()));
  }

  async mirror(run: Run, basis: Basis | null): Promise<void> {
    const head = run.pullRequest?.head;
    if (head === undefined || this.mirrored.get(run.id) === run.version) return;
    await this.forRun(run, async (pulls) => {
      await pulls.mark(head, commitStatusOf(run, head === run.head ? basis : null));
      await pulls.describe(await pulls.read());
    });
    this.mirrored.set(run.id, run.version);
  }

  merge(run: Run, basis: Basis): Promise<PullRequestReport> {
    return this.forRun(run, async (pulls, repository) => {
      const pull = await pulls.read();
      if (pull.state === 'closed') return endedReport(run, pull);
      await pulls.mark(run.head, commitStatusOf(run, basis));
      if (await pulls.merge(pull)) return { ...endedReport(run, pull), state: 'merged', head: run.head };
      return this.reports.of(repository, run, pull, await repository.remote.fetch(run.branch));
    });
  }

  close(run: Run): Promise<PullRequestReport | null> {
    return this.forRun(run, async (pulls) => {
      const pull = await pulls.find();
      if (pull?.state !== 'open') return pull && endedReport(run, pull);
      await pulls.mark(pull.head.sha, commitStatusOf(run, null));
      return endedReport(run, await pulls.close(pull));
    });
  }

  issue(repo: string, number: number): Promise<IssueTask> {
    return this.inRepository(repo, (repository) => readIssue(repository, number)).catch(refuse);
  }

  labelledIssues(repo: string, label: string): Promise<LabelledIssue[]> {
    return this.inRepository(repo, (repository) => labelledIssues(repository, label));
  }

  /** One at a time for each run, so that a slow poll never overwrites what a later step has written. */
  private forRun<T>(run: Run, work: (pulls: RunPullRequest, repository: HostedRepository) => Promise<T>): Promise<T> {
    return this.turns.exclusive(run.id, () =>
      this.inRepository(run.repo, (repository) => work(new RunPullRequest(repository, run), repository)),
    );
  }

  private async inRepository<T>(repo: string, work: (repository: HostedRepository) => Promise<T>): Promise<T> {
    const repository = new HostedRepository(this.client, await Remote.of(repo, this.opening, this.token));
    return persistently(() => work(repository));
  }
}
