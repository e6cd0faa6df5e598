import { type Fields, type Operations, ok, onPull } from './answers.ts';
import type { Project, Pull } from './project.ts';

const UUID = '00000000-0000-4000-8000-000000000001';
const HEAD_MOVED = 'Head branch was modified. Review and try the merge again.';
const NOT_IN_A_QUEUE = 'Custom merge params are not supported when merging via a merge queue';
const REFUSALS: Record<string, string> = {
  blocked: 'At least 1 approving review is required',
  dirty: 'Pull Request is not mergeable',
};

function refusalOf(project: Project, pull: Pull, sha: string): string | undefined {
  if (pull.state !== 'open') return 'Pull request is closed.';
  return sha === project.tip(pull.branch) ? REFUSALS[project.mergeableState(sha)] : HEAD_MOVED;
}

function merge(project: Project, pull: Pull, { sha, merge_method, commit_title, commit_message }: Fields) {
  Object.assign(pull, { state: 'merged', merge: { sha, merge_method, commit_title, commit_message } });
  pull.mergedAs = project.push(pull.base, (clone) => clone.git('merge', '--no-ff', '--no-edit', sha));
  return pull.mergedAs;
}

const result = (status: string, message: string, more = {}) => ({ status, details: { message, ...more } });

export const MERGING: Operations = {
  'pulls/merge': onPull((pull, fields, project) => {
    const message = project.hasMergeQueue
      ? 'Changes must be made through the merge queue'
      : refusalOf(project, pull, fields.sha);
    if (message) return { status: message === HEAD_MOVED ? 409 : 405, body: { message } };
    return ok({ merged: true, sha: merge(project, pull, fields) });
  }),
  'pulls/merge-async': onPull((pull, { sha, merge_method, commit_title, commit_message, merge_action = 'default' }) => {
    if (pull.queuedAs) return ok(result('enqueued', 'Pull request is already in the merge queue.'));
    const status = pull.mergeRequest ? 409 : 202;
    pull.mergeRequest ??= { sha, merge_method, commit_title, commit_message };
    const details = { uuid: UUID, merge_method: merge_method ?? 'default', merge_action, expected_head_sha: sha };
    return { status, body: result('pending', 'Merge request enqueued.', details) };
  }),
  'pulls/get-merge-async-result': onPull((pull, _, project) => {
    const request = pull.mergeRequest;
    if (!request) throw new Error('No merge is under way.');
    pull.mergeRequest = undefined;
    const refusal = refusalOf(project, pull, request.sha);
    if (refusal) return ok(result('failed', refusal));
    if (!project.hasMergeQueue) return ok(result('merged', 'Merged.', { sha: merge(project, pull, request) }));
    if (request.merge_method || request.commit_title || request.commit_message)
      return ok(result('failed', NOT_IN_A_QUEUE));
    pull.queuedAs = 'a'.repeat(40);
    return ok(result('enqueued', 'Pull request is in the merge queue.'));
  }),
};

/** A GraphQL query, and a mutation. */
export function queuePlace({ pulls }: Project, { number }: Fields) {
  const { state, queuedAs } = pulls[number - 1];
  const mergeQueueEntry = queuedAs ? { headCommit: { oid: queuedAs } } : null;
  return { data: { repository: { pullRequest: { id: `${number}`, state: state.toUpperCase(), mergeQueueEntry } } } };
}

export function dequeue({ pulls }: Project, { id }: Fields) {
  pulls[id - 1].queuedAs = undefined;
  return { data: { dequeuePullRequest: { clientMutationId: null } } };
}
