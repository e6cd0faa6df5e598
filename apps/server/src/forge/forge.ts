import type { Run } from '@countersign/shared';
import type { PullRequestReport } from '../core/model/results.ts';
import type { StartingPoint } from '../workspace/repositories.ts';

/**
 * A code host. Every method may be repeated after a crash or a lost reply, and then makes nothing twice. A failure is
 * thrown as an error whose message is a sentence for the operator. A report's head is always in the local repository.
 */
export interface Forge {
  /** `base`, or else the remote's default branch, freshly fetched. Throws a `Refusal`. */
  startingPoint(repo: string, base: string | undefined): Promise<StartingPoint>;
  /**
   * Pushes the run's head, opens or updates its one pull request, and sets the `countersign` status on that head.
   * If the pull request was merged, closed or pushed to by someone else, it changes nothing and reports that.
   */
  publish(run: Run): Promise<{ report: PullRequestReport; published: boolean }>;
  inspect(run: Run): Promise<PullRequestReport>;
  /** Merges the pull request, only if it is still at the run's head. */
  merge(run: Run): Promise<PullRequestReport>;
  /** Closes it with one comment that holds the ruling and every finding. The branch is kept. */
  close(run: Run): Promise<PullRequestReport>;
}
