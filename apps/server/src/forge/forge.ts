import type { Basis, IssueTask, MachineSettings, Run } from '@countersign/shared';
import type { Logger } from 'pino';
import type { StandingChange } from '../core/model/issue-standing.ts';
import type { PushRemote } from '../core/model/jobs.ts';
import type { PullRequestReport } from '../core/model/results.ts';
import type { Scrubber } from '../execution/secrets.ts';
import type { StartingPoint } from '../workspace/history/repositories.ts';

export interface ForgeOptions {
  env: NodeJS.ProcessEnv;
  log: Logger;
  settings(): MachineSettings['github'];
  scrubberOf(runId: string): Promise<Scrubber>;
}

/** A failure that should pass by itself, such as an outage. */
export class TransientFailure extends Error {}

/** The forge was asked to merge and has not told the outcome, so it may merge at any moment. */
export class UnsettledMerge extends TransientFailure {}

/** The forge accepts no requests before `until`, in milliseconds since the epoch. */
export class RateLimited extends Error {
  constructor(readonly until: number) {
    super(`GitHub's rate limit is used up until ${new Date(until).toISOString()}.`);
  }
}

export interface LabelledIssue {
  /** Identifies the issue across all repositories and hosts. */
  key: string;
  number: number;
  /** Returns the task. Throws unless someone with write access put the label on, and only such people edited it since. */
  take(): Promise<{ task: IssueTask; labelledBy: string }>;
}

/**
 * A code host. Every method may be repeated after a crash or a lost reply, and then makes nothing twice. A failure is
 * thrown as an error whose message is a sentence for the operator. An open pull request's head is always in the local
 * repository by the time it is reported. A `signal` ends transfers and reads, but lets a write that has been sent get its
 * answer, so that no later one overtakes it.
 */
export interface Forge {
  /** `base`, or else the remote's default branch, freshly fetched. Throws a `Refusal`. */
  startingPoint(repo: string, base: string | undefined): Promise<StartingPoint>;
  pushRemote(repo: string): Promise<PushRemote>;
  /**
   * Pushes the run's head with its LFS objects, opens or updates its one pull request, and sets the `countersign` status on that head.
   * If the pull request was merged, closed or pushed to by someone else, it pushes nothing and reports that.
   */
  publish(run: Run, basis: Basis, signal?: AbortSignal): Promise<{ report: PullRequestReport; published: boolean }>;
  inspect(run: Run, signal?: AbortSignal): Promise<PullRequestReport>;
  /** Brings the record in the pull request's description up to date. */
  updateDescription(run: Run): Promise<void>;
  /**
   * Sets the `countersign` status of the pull request's head. `basis` is null unless that commit may be merged,
   * and the pull request then leaves the merge queue.
   */
  setStatus(run: Run, commit: string, basis: Basis | null): Promise<void>;
  /** Takes `success` off another commit of the run, if the forge has that commit and says so of it. */
  withdrawStatus(run: Run, commit: string): Promise<void>;
  /**
   * Merges the pull request or puts it in the forge's merge queue, only if it is still at the run's head.
   * `message` is that of the run's whole change. Throws an `UnsettledMerge` if the outcome is yet to be learnt.
   */
  merge(run: Run, basis: Basis, message: string): Promise<{ report: PullRequestReport; refusal: string | null }>;
  /** Takes the pull request out of the forge's merge queue. False if that has merged it already. */
  leaveQueue(run: Run, number: number): Promise<boolean>;
  /** Closes it with one comment that holds the ruling and every finding. The branch is kept. Null if there is none. */
  close(run: Run): Promise<PullRequestReport | null>;
  /** Throws a `Refusal`. */
  issue(repo: string, number: number): Promise<IssueTask>;
  /** Gives the issue the label of `change.to`, in place of Countersign's others. */
  labelIssue(repo: string, number: number, change: StandingChange): Promise<void>;
  /** The open issues with the label, oldest first. */
  labelledIssues(repo: string, label: string): Promise<LabelledIssue[]>;
}
