import type { LineComment } from '@countersign/shared';
import type { PullRequestReport } from '../../core/model/results.ts';
import type { HostedRepository } from './repository.ts';
import { GitHubReview, ReviewComment } from './schemas.ts';

type ChangeRequests = PullRequestReport['changeRequests'];

/** A later approval by the same person withdraws a request; a later comment does not. */
const isOpenChangeRequest = ({ state, user }: GitHubReview, later: GitHubReview[]): boolean =>
  state === 'CHANGES_REQUESTED' && !later.some((each) => each.user?.login === user?.login && each.state === 'APPROVED');

/** Reviews that request changes, by people with write access. Nothing else on a pull request is ever an instruction. */
export async function changeRequestsOn(repository: HostedRepository, pull_number: number): Promise<ChangeRequests> {
  const reviews = await repository.list('/pulls/{pull_number}/reviews', { pull_number }, GitHubReview.array());
  const mayWrite = new Map<string, boolean>();
  const requests: ChangeRequests = [];
  let comments: ReviewComment[] | undefined;
  for (const [index, review] of reviews.entries()) {
    const login = review.user?.login;
    if (!login || !isOpenChangeRequest(review, reviews.slice(index + 1))) continue;
    if (!mayWrite.has(login)) mayWrite.set(login, await repository.isWritableBy(login));
    if (!mayWrite.get(login)) continue;
    comments ??= await commentsOn(repository, pull_number);
    requests.push({
      id: `review:${review.id}`,
      by: `github:${login}`,
      message: review.body.trim() || 'Make the changes that the comments ask for.',
      comments: commentsOf(review, comments),
    });
  }
  return requests;
}

/** The list of a single review's comments has an older form, without their lines. */
const commentsOn = (repository: HostedRepository, pull_number: number): Promise<ReviewComment[]> =>
  repository.list('/pulls/{pull_number}/comments', { pull_number }, ReviewComment.array());

function commentsOf(review: GitHubReview, all: ReviewComment[]): LineComment[] {
  return all
    .filter(({ pull_request_review_id }) => pull_request_review_id === review.id)
    .filter(({ user, body }) => user?.login === review.user?.login && body.trim() !== '')
    .map(({ path: file, line, original_line, body: text }) => {
      const at = line ?? original_line;
      return { file, text, ...(at ? { line: at } : {}) };
    });
}
