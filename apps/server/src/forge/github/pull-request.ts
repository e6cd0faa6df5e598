import type { Run } from '@countersign/shared';
import type { ForgeOptions } from '../forge.ts';
import { GitHubError, hasStatus } from './client.ts';
import { allowedMethod, type MergeOutcome, requestMerge } from './merge.ts';
import type { HostedRepository } from './repository.ts';
import { Comment, Pull } from './schemas.ts';
import { closingComment, closingMarker, descriptionOf, titleOf } from './texts.ts';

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
    if (pullRequest) return this.numbered(pullRequest.number);
    // The remote's address may name an earlier owner, whom GitHub redirects in a path but not in this filter.
    const head = `${(await this.repository.describe()).owner.login}:${branch}`;
    const pulls = await this.repository.list('/pulls', { head, state: 'all' }, Pull.array());
    const ours = pulls.filter((pull) => pull.head.ref === branch);
    return ours.find(({ state }) => state === 'open') ?? ours[0] ?? null;
  }

  numbered(pull_number: number): Promise<Pull> {
    return this.repository.get(PULL, { pull_number }, Pull);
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

  /** GitHub's own message may be the description, whose quoted text would no longer be inert in a commit. */
  async merge({ number }: Pull, message: string): Promise<MergeOutcome> {
    const { repository, run } = this;
    const merge_method = await allowedMethod(repository, run.settings.merge.strategy);
    const scrubbed = (await this.scrubberOf(run.id))(message).trim();
    const [subject, ...body] = scrubbed.split('\n');
    const words =
      merge_method === 'squash'
        ? { commit_title: `${subject} (#${number})`, commit_message: body.join('\n').trim() }
        : { commit_message: scrubbed };
    return requestMerge(repository, { pull_number: number, sha: run.head, merge_method, ...words });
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
