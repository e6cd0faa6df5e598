import { durationToMs, type Run } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import type { PullRequestReport } from '../../core/model/results.ts';
import type { ForgeOptions } from '../forge.ts';
import { CheckReader } from './checks.ts';
import type { HostedRepository } from './repository.ts';
import { changeRequestsOn } from './reviews.ts';
import type { Pull } from './schemas.ts';

const CACHED_HEADS = 5000;

interface SeenHead {
  /** When the commit was first seen as the pull request's head. */
  at: number;
  /** The result of `Remote.laterBase`. Undefined until it has been worked out. */
  laterBase?: string | null;
}

export function endedReport(run: Run, { number, html_url, merged_at, head }: Pull): PullRequestReport {
  const ci = run.pullRequest?.head === head.sha ? run.pullRequest.ci : 'none';
  const state = merged_at === null ? 'closed' : 'merged';
  return { number, url: html_url, state, head: head.sha, ci, ciOutput: '', changeRequests: [] };
}

/** Gathers what a run needs to know of its pull request. */
export class ReportReader {
  private readonly checks: CheckReader;
  private readonly seenHeads = new LRUCache<string, SeenHead>({ max: CACHED_HEADS });

  constructor(private readonly forgeOptions: ForgeOptions) {
    this.checks = new CheckReader(forgeOptions.log);
  }

  /** `tip` is the tip of the remote branch, if the caller has just pushed or fetched it. */
  async read(repository: HostedRepository, run: Run, pull: Pull, tip?: string | null): Promise<PullRequestReport> {
    if (pull.state === 'closed') return endedReport(run, pull);
    // The API shows a push some moments late, so when the head seems to have changed, git is asked.
    const hasMoved = pull.head.sha !== run.pullRequest?.head;
    const head = tip ?? (hasMoved ? await this.fetchHead(repository, run) : pull.head.sha);
    const key = `${run.id} ${head}`;
    const seen = this.seenHeads.get(key) ?? { at: Date.now() };
    this.seenHeads.set(key, seen);
    if (head !== run.head && seen.laterBase === undefined)
      seen.laterBase = await repository.remote.laterBase(head, run.base, pull.base.ref);
    const { ci, ciOutput } = await this.checks.at(repository, head);
    return {
      number: pull.number,
      url: pull.html_url,
      state: 'open',
      head,
      ci: ci === 'none' && this.checksMayYetStart(run, head, seen) ? 'pending' : ci,
      ciOutput,
      changeRequests: await changeRequestsOn(repository, pull.number),
      ...(seen.laterBase && { laterBase: seen.laterBase }),
    };
  }

  private async fetchHead({ remote }: HostedRepository, { branch }: Run): Promise<string> {
    const head = await remote.fetch(branch);
    if (head === null) throw new Error(`The branch ${branch} is gone from ${remote.name}.`);
    return head;
  }

  private checksMayYetStart({ pullRequest }: Run, head: string, { at }: SeenHead): boolean {
    const waitedBefore = pullRequest?.head === head && pullRequest.ci === 'none';
    return !waitedBefore && Date.now() - at < durationToMs(this.forgeOptions.settings().checksGrace);
  }
}
