import { SubmitRequest } from '@countersign/shared';
import type { LabelledIssue } from '../../forge/forge.ts';
import type { Requests } from '../requests/requests.ts';
import type { Runtime } from '../runtime.ts';
import { ForgePoll } from './poll.ts';

/** Makes a run of each open issue that has a label of `github.intake`, once. */
export class IssueIntake extends ForgePoll {
  constructor(
    runtime: Runtime,
    private readonly requests: Requests,
  ) {
    super(runtime);
  }

  protected round(): Promise<void> {
    return this.attempt('The settings could not be read for a poll', () => this.takeFromEach());
  }

  private async takeFromEach(): Promise<void> {
    const { intake } = (await this.runtime.refreshConfig()).machine.github;
    for (const { repo, label } of intake)
      await this.attempt(`The issues labelled "${label}" of ${repo} could not be read`, () =>
        this.takeAll(repo, label),
      );
  }

  private async takeAll(path: string, label: string): Promise<void> {
    const { repo } = await this.runtime.repositories.locate(path, undefined);
    for (const issue of await this.runtime.forge.labelledIssues(repo, label))
      await this.attempt(`The issue ${issue.key} was not taken in`, () => this.take(repo, issue));
  }

  private async take(repo: string, { key, take }: LabelledIssue): Promise<void> {
    // A receipt outlives its run, so no issue is taken twice.
    const requestId = `issue ${key}`;
    if (this.requests.wasSubmitted(requestId)) return;
    const taken = await take();
    if (this.isStopped) return;
    await this.requests.submit(SubmitRequest.parse({ ...taken.task, repo, requestId }), taken.labelledBy);
  }
}
