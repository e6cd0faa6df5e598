// A pull request in GitHub's own merge queue, of which only GraphQL tells.
import { z } from 'zod';
import type { HostedRepository } from './repository.ts';
import { QueuePlace } from './schemas.ts';
import { saysSuccess, setStatus } from './statuses.ts';
import { IN_MERGE_QUEUE } from './texts.ts';

const PLACE = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) { id state mergeQueueEntry { headCommit { oid } } }
  }
}`;
const DEQUEUE = 'mutation ($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }';

/**
 * False if the queue has dropped the pull request. The queue awaits each required status on a commit of its own, so the
 * `countersign` status of `head` is passed on to that.
 */
export async function followInQueue(repository: HostedRepository, number: number, head: string): Promise<boolean> {
  const { state, mergeQueueEntry } = await repository.query(PLACE, { number }, QueuePlace);
  const commit = mergeQueueEntry?.headCommit?.oid;
  if (commit && (await saysSuccess(repository, head))) await setStatus(repository, commit, IN_MERGE_QUEUE);
  return mergeQueueEntry !== null || state === 'MERGED';
}

/** False if it is too late, as the queue has merged the pull request. */
export async function leaveQueue(repository: HostedRepository, number: number): Promise<boolean> {
  const place = (): Promise<z.infer<typeof QueuePlace>> => repository.query(PLACE, { number }, QueuePlace);
  const { id, state, mergeQueueEntry } = await place();
  if (!mergeQueueEntry) return state !== 'MERGED';
  try {
    await repository.query(DEQUEUE, { id }, z.unknown());
  } catch (error) {
    // It may have left by itself meanwhile, merged or not.
    if ((await place()).mergeQueueEntry) throw error;
  }
  return (await place()).state !== 'MERGED';
}
