// Asks GitHub to merge a pull request, under the repository's own rules.
import { setTimeout as sleep } from 'node:timers/promises';
import { TransientFailure } from '../forge.ts';
import { errorMessageIn, GitHubError, hasStatus } from './client.ts';
import type { HostedRepository } from './repository.ts';
import { AsyncMerge, Merge } from './schemas.ts';

const PULL = '/pulls/{pull_number}';
const RESULT_AFTER_MS = [250, 500, 1000, 2000, 4000, 8000];
const NAMES_THE_QUEUE = /merge[ _]queue/i;

type Method = 'merge' | 'squash' | 'rebase';

interface MergeRequest {
  pull_number: number;
  /** Nothing is merged unless this is still the head. */
  sha: string;
  merge_method: Method;
  commit_title?: string;
  commit_message: string;
}

type QueueRequest = Pick<MergeRequest, 'pull_number' | 'sha'> & { merge_action: 'merge_queue' };

export type MergeOutcome = { is: 'merged'; commit?: string } | { is: 'queued' } | { is: 'refused'; words: string };

/** `wanted` if the repository allows it, or else the allowed one that best keeps the approved commit. */
export async function allowedMethod(repository: HostedRepository, wanted: Method): Promise<Method> {
  const {
    allow_merge_commit: merge,
    allow_squash_merge: squash,
    allow_rebase_merge: rebase,
  } = await repository.describe();
  const allowed = { merge, squash, rebase };
  return ([wanted, 'merge', 'squash', 'rebase'] as const).find((method) => allowed[method] !== false) ?? wanted;
}

/** Null on a server that lacks this call, as older Enterprise Servers do. */
async function beginMerge(
  repository: HostedRepository,
  request: MergeRequest | QueueRequest,
): Promise<AsyncMerge | null> {
  try {
    return await repository.write('PUT', `${PULL}/merge-async`, { ...request }, AsyncMerge.nullable().catch(null));
  } catch (error) {
    if (hasStatus(error, 404)) return null;
    // These hold a result too: a refusal, or a merge that an earlier try began.
    const { data } = AsyncMerge.safeParse(error instanceof GitHubError && hasStatus(error, 400, 409) && error.data);
    if (data) return data;
    throw error;
  }
}

async function awaitMerge(repository: HostedRepository, pull_number: number, begun: AsyncMerge): Promise<MergeOutcome> {
  let result = begun;
  for (const pause of RESULT_AFTER_MS) {
    if (result.status !== 'pending') break;
    await sleep(pause);
    result = await repository.get(`${PULL}/merge-async/{uuid}`, { pull_number, uuid: begun.details.uuid }, AsyncMerge);
  }
  if (result.status === 'pending') throw new TransientFailure('GitHub has yet to finish the merge.');
  if (result.status === 'merged') return { is: 'merged', commit: result.details.sha };
  return result.status === 'enqueued' ? { is: 'queued' } : { is: 'refused', words: errorMessageIn(result.details) };
}

async function mergeAtOnce(repository: HostedRepository, request: MergeRequest): Promise<MergeOutcome> {
  try {
    const reply = await repository.write('PUT', `${PULL}/merge`, { ...request }, Merge);
    return reply.merged ? { is: 'merged', commit: reply.sha } : { is: 'refused', words: errorMessageIn(reply) };
  } catch (error) {
    if (error instanceof GitHubError && hasStatus(error, 405, 409))
      return { is: 'refused', words: errorMessageIn(error.data) };
    throw error;
  }
}

/** Only the asynchronous call can use a merge queue, so that is tried first. Safe to repeat. */
export async function requestMerge(repository: HostedRepository, request: MergeRequest): Promise<MergeOutcome> {
  const begun = await beginMerge(repository, request);
  if (!begun) return mergeAtOnce(repository, request);
  const { pull_number, sha } = request;
  const outcome = await awaitMerge(repository, pull_number, begun);
  if (outcome.is !== 'refused' || !NAMES_THE_QUEUE.test(outcome.words)) return outcome;
  // A merge queue has its own method and message, and refuses a request that gives either.
  const queuing = await beginMerge(repository, { pull_number, sha, merge_action: 'merge_queue' });
  return queuing ? awaitMerge(repository, pull_number, queuing) : outcome;
}
