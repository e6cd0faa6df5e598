import type { Run } from '@countersign/shared';
import { z } from 'zod';
import type { ForgeOptions } from '../forge.ts';
import { STATUS_CONTEXT, statusesAt } from './checks.ts';
import { GitHubError, hasStatus } from './client.ts';
import type { HostedRepository } from './repository.ts';
import { Comment, Merge, Pull } from './schemas.ts';
import { type CommitStatus, closingComment, closingMarker, descriptionOf, titleOf } from './texts.ts';

const PULL = '/pulls/{pull_number}';
const COMMENTS = '/issues/{issue_number}/comments';

/**
 * The operations on a run's pull request. Each first checks whether its change has been made, so it is safe to repeat.
 */
export class RunPullRequest {
  constructor(
    readonly repository: HostedRepository,
    private readonly run: Run,
    private readonly scrubberOf: ForgeOptions['scrubberOf'],
  ) {}

  /** The run, for making texts from. It is scrubbed first, as escaping or shortening a text would disguise a secret. */
  private async shownRun(): Promise<Run> {
    const scrub = await this.scrubberOf(this.run.id);
    return JSON.parse(JSON.stringify(this.run, (_, value) => (typeof value === 'string' ? scrub(value) : value)));
  }

  /** Finds it by its number, or by its branch if a crash or a lost reply kept the number from being recorded. */
  async find(): Promise<Pull | null> {
    const { pullRequest, branch } = this.run;
    if (pullRequest) return this.repository.get(PULL, { pull_number: pullRequest.number }, Pull);
    // The remote's address may name an earlier owner, whom GitHub redirects in a path but not in this filter.
    const head = `${(await this.repository.describe()).owner.login}:${branch}`;
    const pulls = await this.repository.list('/pulls', { head, state: 'all' }, Pull.array());
    const ours = pulls.filter((pull) => pull.head.ref === branch);
    return ours.find(({ state }) => state === 'open') ?? ours[0] ?? null;
  }

  async read(): Promise<Pull> {
    const pull = await this.find();
    if (!pull) throw new Error(`GitHub has no pull request for ${this.run.branch}.`);
    return pull;
  }

  async open(): Promise<Pull> {
    const { run, repository } = this;
    const base = run.baseRef ?? (await repository.describe()).default_branch;
    try {
      const shown = await this.shownRun();
      const fields = { base, head: run.branch, title: titleOf(shown), body: descriptionOf(shown) };
      return await repository.write('POST', '/pulls', fields, Pull);
    } catch (error) {
      // An earlier attempt created it. An error without a status is retried, and the retry will find it.
      const exists = error instanceof GitHubError && hasStatus(error, 422) && /already exists/i.test(error.message);
      throw exists ? new GitHubError(error.message, null) : error;
    }
  }

  async updateDescription({ number, body: current }: Pull): Promise<void> {
    const plain = current.replaceAll('\r\n', '\n');
    const body = descriptionOf(await this.shownRun(), plain);
    if (body !== plain) await this.repository.write('PATCH', PULL, { pull_number: number, body }, Pull);
  }

  /** GitHub takes only a thousand statuses for a commit, so an unchanged one is not sent again. */
  async setStatus(sha: string, status: CommitStatus): Promise<void> {
    const current = (await statusesAt(this.repository, sha)).find(({ context }) => context === STATUS_CONTEXT);
    if (current?.state === status.state && current.description === status.description) return;
    await this.repository.write('POST', '/statuses/{sha}', { sha, context: STATUS_CONTEXT, ...status }, z.unknown());
  }

  /** False too for a commit that never reached GitHub. */
  async saysSuccess(sha: string): Promise<boolean> {
    try {
      const statuses = await statusesAt(this.repository, sha);
      return statuses.some(({ context, state }) => context === STATUS_CONTEXT && state === 'success');
    } catch (error) {
      if (hasStatus(error, 404, 422)) return false;
      throw error;
    }
  }

  /** A merge commit keeps the approved commit itself, so it is used wherever it is allowed. False if the head moved. */
  async merge({ number }: Pull): Promise<boolean> {
    const { allow_merge_commit = true, allow_squash_merge = true } = await this.repository.describe();
    const fields = {
      pull_number: number,
      sha: this.run.head,
      merge_method: allow_merge_commit ? 'merge' : allow_squash_merge ? 'squash' : 'rebase',
      // GitHub's default may be the description, whose quoted text would no longer be inert in a commit's message.
      commit_message: `${titleOf(await this.shownRun())}\n\nCountersign-Run: ${this.run.id}`,
    };
    try {
      return (await this.repository.write('PUT', `${PULL}/merge`, fields, Merge)).merged;
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      throw error;
    }
  }

  async close({ number, user, body }: Pull): Promise<Pull> {
    const { repository } = this;
    const run = await this.shownRun();
    const comments = await repository.list(COMMENTS, { issue_number: number }, Comment.array());
    if (!comments.some((comment) => comment.user?.login === user?.login && comment.body.startsWith(closingMarker(run))))
      await repository.write('POST', COMMENTS, { issue_number: number, body: closingComment(run) }, Comment);
    return repository.write(
      'PATCH',
      PULL,
      { pull_number: number, state: 'closed', body: descriptionOf(run, body) },
      Pull,
    );
  }
}
