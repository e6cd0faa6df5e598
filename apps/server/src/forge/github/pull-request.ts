import type { Run } from '@countersign/shared';
import { z } from 'zod';
import { STATUS_CONTEXT, statusesAt } from './checks.ts';
import { GitHubError, hasStatus } from './client.ts';
import { Comment, Merge, Pull } from './replies.ts';
import type { HostedRepository } from './repository.ts';
import { closingComment, closingMark, descriptionOf, type Standing, titleOf } from './writings.ts';

const ONE = '/pulls/{pull_number}';
const COMMENTS = '/issues/{issue_number}/comments';

/** What can be done to a run's one pull request. Each change first looks whether it has been made already. */
export class RunPullRequest {
  constructor(
    readonly repository: HostedRepository,
    private readonly run: Run,
  ) {}

  /** By its branch, when a crash or a lost reply has kept its number from the record. */
  async find(): Promise<Pull | null> {
    const { pullRequest, branch } = this.run;
    if (pullRequest) return this.repository.get(ONE, { pull_number: pullRequest.number }, Pull);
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
      const fields = { base, head: run.branch, title: titleOf(run), body: descriptionOf(run) };
      return await repository.write('POST', '/pulls', fields, Pull);
    } catch (error) {
      // An earlier attempt got through after all, and the list will soon show it.
      const exists = error instanceof GitHubError && hasStatus(error, 422) && /already exists/i.test(error.message);
      throw exists ? new GitHubError(error.message, null) : error;
    }
  }

  async describe({ number, body: current }: Pull): Promise<void> {
    const plain = current.replaceAll('\r\n', '\n');
    const body = descriptionOf(this.run, plain);
    if (body !== plain) await this.repository.write('PATCH', ONE, { pull_number: number, body }, Pull);
  }

  /** GitHub takes only a thousand statuses for a commit, so an unchanged one is not sent again. */
  async mark(sha: string, standing: Standing): Promise<void> {
    const current = (await statusesAt(this.repository, sha)).find(({ context }) => context === STATUS_CONTEXT);
    if (current?.state === standing.state && current.description === standing.description) return;
    await this.repository.write('POST', '/statuses/{sha}', { sha, context: STATUS_CONTEXT, ...standing }, z.unknown());
  }

  /** A merge commit keeps the approved commit itself, so it is used wherever it is allowed. False if the head moved. */
  async merge({ number }: Pull): Promise<boolean> {
    const { allow_merge_commit = true, allow_squash_merge = true } = await this.repository.describe();
    const fields = {
      pull_number: number,
      sha: this.run.head,
      merge_method: allow_merge_commit ? 'merge' : allow_squash_merge ? 'squash' : 'rebase',
      // GitHub's default may be the description, whose quoted text would no longer be inert in a commit's message.
      commit_message: `${titleOf(this.run)}\n\nCountersign-Run: ${this.run.id}`,
    };
    try {
      return (await this.repository.write('PUT', `${ONE}/merge`, fields, Merge)).merged;
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      throw error;
    }
  }

  async close({ number, user, body }: Pull): Promise<Pull> {
    const { run, repository } = this;
    const comments = await repository.list(COMMENTS, { issue_number: number }, Comment.array());
    if (!comments.some((comment) => comment.user?.login === user?.login && comment.body.startsWith(closingMark(run))))
      await repository.write('POST', COMMENTS, { issue_number: number, body: closingComment(run) }, Comment);
    return repository.write(
      'PATCH',
      ONE,
      { pull_number: number, state: 'closed', body: descriptionOf(run, body) },
      Pull,
    );
  }
}
