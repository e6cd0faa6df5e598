import { durationToMs, type Run } from '@countersign/shared';
import type { PullRequestReport } from '../../core/model/results.ts';
import type { ForgeOpening } from '../forge.ts';
import { Checks } from './checks.ts';
import { Recent } from './recent.ts';
import type { Pull } from './replies.ts';
import type { HostedRepository } from './repository.ts';
import { changeRequestsOn } from './reviews.ts';

const REMEMBERED_HEADS = 5000;

interface Sighting {
  at: number;
  /** Undefined until it has been worked out. */
  laterBase?: string | null;
}

export function endedReport(run: Run, { number, html_url, merged_at, head }: Pull): PullRequestReport {
  const ci = run.pullRequest?.head === head.sha ? run.pullRequest.ci : 'none';
  const state = merged_at === null ? 'closed' : 'merged';
  return { number, url: html_url, state, head: head.sha, ci, ciOutput: '', changeRequests: [] };
}

/** Gathers what a run needs to know of its pull request. */
export class Reports {
  private readonly checks: Checks;
  private readonly sightings = new Recent<Sighting>(REMEMBERED_HEADS);

  constructor(private readonly opening: ForgeOpening) {
    this.checks = new Checks(opening.log);
  }

  /** `tip` is the branch's, where the caller has just seen it. */
  async of(repository: HostedRepository, run: Run, pull: Pull, tip?: string | null): Promise<PullRequestReport> {
    if (pull.state === 'closed') return endedReport(run, pull);
    // The API shows a push some moments late, so on any news git has the last word.
    const isNews = pull.head.sha !== run.pullRequest?.head;
    const head = tip ?? (isNews ? await this.fetchHead(repository, run) : pull.head.sha);
    const key = `${run.id} ${head}`;
    const sighting = this.sightings.get(key) ?? this.sightings.set(key, { at: Date.now() });
    if (head !== run.head && sighting.laterBase === undefined)
      sighting.laterBase = await repository.remote.laterBase(head, run.base, pull.base.ref);
    const { ci, ciOutput } = await this.checks.at(repository, head);
    return {
      number: pull.number,
      url: pull.html_url,
      state: 'open',
      head,
      ci: ci === 'none' && this.checksMayYetStart(run, head, sighting) ? 'pending' : ci,
      ciOutput,
      changeRequests: await changeRequestsOn(repository, pull.number),
      ...(sighting.laterBase && { laterBase: sighting.laterBase }),
    };
  }

  private async fetchHead({ remote }: HostedRepository, { branch }: Run): Promise<string> {
    const head = await remote.fetch(branch);
    if (head === null) throw new Error(`The branch ${branch} is gone from ${remote.name}.`);
    return head;
  }

  private checksMayYetStart({ pullRequest }: Run, head: string, { at }: Sighting): boolean {
    const waitedBefore = pullRequest?.head === head && pullRequest.ci === 'none';
    return !waitedBefore && Date.now() - at < durationToMs(this.opening.settings().checksGrace);
  }
}
