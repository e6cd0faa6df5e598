import { z } from 'zod';
import { hasStatus } from './client.ts';
import type { HostedRepository } from './repository.ts';
import { type GitHubStatus, GitHubStatuses } from './schemas.ts';
import type { CommitStatus } from './texts.ts';

/** The name of the commit status that stands for Countersign's own gate. */
export const STATUS_CONTEXT = 'countersign';

export const statusesAt = (repository: HostedRepository, ref: string): Promise<GitHubStatus[]> =>
  repository.list('/commits/{ref}/status', { ref }, GitHubStatuses);

/** GitHub takes only a thousand statuses for a commit, so an unchanged one is not sent again. */
export async function setStatus(repository: HostedRepository, sha: string, status: CommitStatus): Promise<void> {
  const current = (await statusesAt(repository, sha)).find(({ context }) => context === STATUS_CONTEXT);
  if (current?.state === status.state && current.description === status.description) return;
  await repository.write('POST', '/statuses/{sha}', { sha, context: STATUS_CONTEXT, ...status }, z.unknown());
}

/** False too for a commit that never reached GitHub. */
export async function saysSuccess(repository: HostedRepository, sha: string): Promise<boolean> {
  try {
    const statuses = await statusesAt(repository, sha);
    return statuses.some(({ context, state }) => context === STATUS_CONTEXT && state === 'success');
  } catch (error) {
    if (hasStatus(error, 404, 422)) return false;
    throw error;
  }
}
