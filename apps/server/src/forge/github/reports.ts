import { durationToMs, type PullRequest, type Run } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import type { PullRequestReport } from '../../core/model/results.ts';
import type { ForgeOptions } from '../forge.ts';
import type { CheckReader, CheckVerdict } from './checks.ts';
import { followInQueue } from './merge-queue.ts';
import type { HostedRepository } from './repository.ts';
import { changeRequestsOn } from './reviews.ts';
import type { Pull } from './schemas.ts';

const CACHED_HEADS = 5000;
/** How long a head waits for a check that has given no sign, or that waits for a person. */
const OVERDUE_MS = 60 * 60_000;
/** The same for one that is queued or running: longer than most CI takes, and shorter than a night. */
const UNFINISHED_MS = 3 * OVERDUE_MS;
const UNMET_RULES = ['blocked', 'behind', 'draft'];

interface SeenHead {
  head: string;
  /** When the commit was first seen as the pull request's head. */
  at: number;
  /** Since when some listed check has been undecided. A check that is run again later starts a new wait. */
  undecidedSince?: number;
  /** The result of `Remote.laterBase`. Undefined until it has been worked out. */
  laterBase?: string | null;
}

export function endedReport(
  run: Run,
  { number, html_url, merged_at, merge_commit_sha, head }: Pull,
): PullRequestReport {
  const ci = run.pullRequest?.head === head.sha ? run.pullRequest.ci : 'none';
  const state = merged_at === null ? 'closed' : 'merged';
  const landing = merged_at !== null && merge_commit_sha ? { landedAs: merge_commit_sha } : {};
  return { number, url: html_url, state, head: head.sha, ci, ciOutput: '', changeRequests: [], ...landing };
}

type MergeStanding = Pick<PullRequestReport, 'mergeState' | 'conflictsWith'>;

/** What the run last knew, if that was of the same head. */
const knownAt = ({ pullRequest }: Run, head: string): PullRequest | null =>
  pullRequest?.head === head ? pullRequest : null;

async function mergeStandingOf(
  repository: HostedRepository,
  run: Run,
  pull: Pull,
  head: string,
): Promise<MergeStanding> {
  const { remote } = repository;
  const before = knownAt(run, head)?.mergeState;
  if (before === 'queued' && (await followInQueue(repository, pull.number, head))) return { mergeState: 'queued' };
  if (pull.head.sha !== head) return {};
  if (pull.mergeable_state === 'dirty') {
    const tip = await remote.fetch(pull.base.ref);
    // GitHub's verdict can be older than the head that resolved the conflict.
    return tip === null || (await remote.contains(head, tip)) ? {} : { mergeState: 'conflicting', conflictsWith: tip };
  }
  // GitHub works it out anew whenever the base moves.
  const isBlocked = pull.mergeable === null ? before === 'blocked' : UNMET_RULES.includes(pull.mergeable_state);
  return isBlocked || pull.draft ? { mergeState: 'blocked' } : {};
}

function overdueAmong(undecided: CheckVerdict['undecided'], since: number): Pick<PullRequestReport, 'missingChecks'> {
  const limit = undecided.some(({ awaitsPerson }) => awaitsPerson) ? OVERDUE_MS : UNFINISHED_MS;
  if (performance.now() - since < limit) return {};
  const names = undecided.map(
    ({ name, awaitsPerson }) => `${name} (${awaitsPerson ? 'needs a maintainer' : 'unfinished'})`,
  );
  return { missingChecks: { names: [...new Set(names)], overdue: true } };
}

/** Gathers what a run needs to know of its pull request. */
export class ReportReader {
  /** By run. */
  private readonly seenHeads = new LRUCache<string, SeenHead>({ max: CACHED_HEADS });

  constructor(
    private readonly forgeOptions: ForgeOptions,
    private readonly checks: CheckReader,
  ) {}

  /** `tip` is the tip of the remote branch, if the caller has just pushed or fetched it. */
  async read(repository: HostedRepository, run: Run, pull: Pull, tip?: string | null): Promise<PullRequestReport> {
    if (pull.state === 'closed') return endedReport(run, pull);
    // The API shows a push some moments late, so when the head seems to have changed, git is asked.
    const hasMoved = pull.head.sha !== run.pullRequest?.head;
    const head = tip ?? (hasMoved ? await this.fetchHead(repository, run) : pull.head.sha);
    const last = this.seenHeads.get(run.id);
    const seen = last?.head === head ? last : { head, at: performance.now() };
    this.seenHeads.set(run.id, seen);
    if (head !== run.head && seen.laterBase === undefined)
      seen.laterBase = await repository.remote.laterBase(head, run.base, pull.base.ref);
    return {
      number: pull.number,
      url: pull.html_url,
      state: 'open',
      head,
      ...(await mergeStandingOf(repository, run, pull, head)),
      ...(await this.ciOf(repository, run, pull, head, seen)),
      changeRequests: await changeRequestsOn(repository, pull.number),
      ...(seen.laterBase && { laterBase: seen.laterBase }),
    };
  }

  /** Checks may not start while GitHub is down, so the wait for them begins again at the next reading. */
  noteOutage({ id }: Run): void {
    this.seenHeads.delete(id);
  }

  private async fetchHead({ remote }: HostedRepository, { branch }: Run): Promise<string> {
    const head = await remote.fetch(branch);
    if (head === null) throw new Error(`The branch ${branch} is gone from ${remote.name}.`);
    return head;
  }

  /** Nothing that is listed vouches for a head while more checks may yet start. */
  private async ciOf(
    repository: HostedRepository,
    run: Run,
    pull: Pull,
    head: string,
    seen: SeenHead,
  ): Promise<Pick<PullRequestReport, 'ci' | 'ciOutput' | 'missingChecks'>> {
    const before = knownAt(run, head)?.ci;
    const hasWaited = before === 'none' || before === 'passed';
    const { ci, ciOutput, missing, undecided } = await this.checks.at(repository, head, hasWaited ? null : pull);
    seen.undecidedSince = ci === 'pending' ? (seen.undecidedSince ?? performance.now()) : undefined;
    if (seen.undecidedSince !== undefined) return { ci, ciOutput, ...overdueAmong(undecided, seen.undecidedSince) };
    if (hasWaited || ci === 'failed') return { ci, ciOutput };
    const age = performance.now() - seen.at;
    if (age < durationToMs(this.forgeOptions.settings().checksGrace)) return { ci: 'pending', ciOutput };
    const overdue = age >= OVERDUE_MS;
    // A pull request that conflicts starts no workflow, and GitHub may not know yet whether this one does.
    const mayConflict = pull.head.sha !== head || pull.mergeable === null || pull.mergeable_state === 'dirty';
    if (mayConflict && !overdue) return { ci: 'pending', ciOutput };
    return missing.length > 0
      ? { ci: 'pending', ciOutput, missingChecks: { names: missing, overdue } }
      : { ci, ciOutput };
  }
}
