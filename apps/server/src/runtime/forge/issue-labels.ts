import type { AbridgedRun } from '../../core/model/abridged.ts';

import { issueStandingOf } from '../../core/model/issue-standing.ts';
import { type RunRecord, sameRepository } from '../../core/model/run.ts';
import { statusOf } from '../../core/model/status.ts';
import { RateLimited, TransientFailure } from '../../forge/forge.ts';
import { Locks } from '../../workspace/locks.ts';
import { ForgeMirror } from './mirror.ts';

/** Shows on the issue that a run came from whether the run is at work, needs someone or is done. */
export class IssueLabels extends ForgeMirror {
  protected readonly trouble = "An issue's label could not be set";
  private readonly issues = new Locks();

  protected async sendIfChanged(run: AbridgedRun): Promise<boolean> {
    const { issue } = run.request;
    if (issue === undefined) return false;
    const standing = issueStandingOf(run, statusOf(run).state);
    if (standing === run.forge.issueStanding) return false;
    const change = { from: run.forge.issueStanding, to: standing };
    try {
      if (!this.hasSuccessor(run))
        await this.issues.exclusive(`${run.repoId} ${issue}`, () =>
          this.runtime.forge.labelIssue(run.repo, issue, change),
        );
    } catch (error) {
      if (error instanceof TransientFailure || error instanceof RateLimited) throw error;
      // A token that may not write issues must not hold up the run, nor be tried for ever.
      this.runtime.log.warn({ cause: (error as Error).message, runId: run.id }, this.trouble);
    }
    if (!this.isStopped) await this.runtime.dispatch(run.id, { type: 'note_issue_labelled', standing });
    return true;
  }

  /** After a rerun, the issue shows the new run, whatever becomes of the old one. */
  private hasSuccessor(run: RunRecord): boolean {
    return this.runtime.runs
      .all()
      .some(
        (other) =>
          other.request.issue === run.request.issue && sameRepository(other, run) && other.createdAt > run.createdAt,
      );
  }
}
