import type { PullRequest } from '@countersign/shared';
import { clip, stripEscapes } from '@countersign/shared/wording';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { RateLimited } from '../forge.ts';
import { ACTIONS_APP, CheckLister, PASSING } from './check-listing.ts';
import { ExpectedChecks } from './expected-checks.ts';
import type { HostedRepository } from './repository.ts';
import { Annotation, type CheckRun, type GitHubStatus, type Pull } from './schemas.ts';
import { STATUS_CONTEXT, statusesAt } from './statuses.ts';

/** Unfinished, or waiting for a person, which no fix would change. */
const UNDECIDED = [null, 'action_required', 'stale'];
const FAILURES_EXPLAINED = 5;
const ANNOTATIONS_SHOWN = 20;
const LOG_READ_CHARS = 256 * 1024;
const LOG_SHOWN_CHARS = 8000;
const CACHED_FAILURES = 200;

/** An Actions log ends with the job's clean-up; what matters leads up to its last error. */
function failingPart(log: string): string {
  const text = stripEscapes(log.replaceAll('\r\n', '\n')).replace(/^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm, '');
  const lastError = text.lastIndexOf('##[error]');
  const end = lastError < 0 ? -1 : text.indexOf('\n', lastError);
  return (end < 0 ? text : text.slice(0, end)).slice(-LOG_SHOWN_CHARS);
}

const joined = (parts: string[], separator: string): string => parts.filter(Boolean).join(separator);

export interface CheckVerdict {
  ci: PullRequest['ci'];
  ciOutput: string;
  /** Checks that the repository calls for, and that have given no sign. `ci` leaves them out. */
  missing: string[];
  /** The listed checks that keep `ci` pending. */
  undecided: { name: string; awaitsPerson: boolean }[];
}

/** Reads a commit's check runs and statuses as one verdict. */
export class CheckReader {
  private readonly lister = new CheckLister();
  private readonly expected = new ExpectedChecks();
  private readonly detailsCache = new LRUCache<string, string>({ max: CACHED_FAILURES });

  constructor(private readonly log: Logger) {}

  /** Throws if the token has no way to read the repository's CI. */
  async checkAccess(repository: HostedRepository, ref: string): Promise<void> {
    await this.lister.at(repository, ref);
  }

  /** Missing checks are looked for only if the pull request is given, and nothing that is listed holds the commit up. */
  async at(repository: HostedRepository, ref: string, pull: Pull | null): Promise<CheckVerdict> {
    const listing = await this.lister.at(repository, ref);
    const statuses = (await statusesAt(repository, ref)).filter(
      ({ context }) => context.toLowerCase() !== STATUS_CONTEXT,
    );
    const verdict = await this.judge(repository, listing.checks, statuses);
    if (!pull || verdict.ci === 'failed' || verdict.ci === 'pending') return { ...verdict, missing: [] };
    const contexts = [STATUS_CONTEXT, ...statuses.map(({ context }) => context)];
    return { ...verdict, missing: await this.expected.missing(repository, pull, ref, listing, contexts) };
  }

  private async judge(
    repository: HostedRepository,
    runs: CheckRun[],
    statuses: GitHubStatus[],
  ): Promise<Omit<CheckVerdict, 'missing'>> {
    const failed = runs.filter(({ conclusion }) => ![...PASSING, ...UNDECIDED].includes(conclusion));
    const failures: string[] = [];
    for (const [index, run] of failed.entries()) {
      const details = index < FAILURES_EXPLAINED ? await this.explain(repository, run) : '';
      failures.push(joined([`${run.name}: ${run.conclusion}`, run.html_url, details], '\n'));
    }
    for (const { context, state, description, target_url } of statuses)
      if (state === 'failure' || state === 'error')
        failures.push(joined([`${context}: ${state}`, target_url, description], '\n'));
    if (failures.length > 0) return { ci: 'failed', ciOutput: failures.join('\n\n'), undecided: [] };

    const undecided = [
      ...runs
        .filter(({ conclusion }) => UNDECIDED.includes(conclusion))
        .map(({ name, conclusion }) => ({ name, awaitsPerson: conclusion !== null })),
      ...statuses
        .filter(({ state }) => state !== 'success')
        .map(({ context }) => ({ name: context, awaitsPerson: false })),
    ];
    const ci = undecided.length > 0 ? 'pending' : runs.length + statuses.length > 0 ? 'passed' : 'none';
    return { ci, ciOutput: '', undecided };
  }

  private async explain(repository: HostedRepository, { id, app, output }: CheckRun): Promise<string> {
    const key = `${repository.key} ${id}`;
    const summary = clip(joined([output.title, output.summary, output.text], '\n'), LOG_SHOWN_CHARS);
    const details =
      this.detailsCache.get(key) ??
      joined(
        [
          output.annotations_count > 0 ? await this.optional(annotationsOf(repository, id)) : '',
          // A job of GitHub Actions has its check run's id.
          app?.slug === ACTIONS_APP ? await this.optional(logOf(repository, id)) : '',
        ],
        '\n',
      );
    this.detailsCache.set(key, details);
    return joined([summary, details], '\n');
  }

  /**
   * Logs expire and need a permission of their own, so a failed check is reported even if its details cannot be read.
   */
  private async optional(details: Promise<string>): Promise<string> {
    try {
      return await details;
    } catch (error) {
      if (error instanceof RateLimited || (error as Error).name === 'AbortError') throw error;
      this.log.warn({ err: error }, "A failing check's details could not be read");
      return `(Some details are missing. ${(error as Error).message})`;
    }
  }
}

async function annotationsOf(repository: HostedRepository, id: number): Promise<string> {
  const all = await repository.list('/check-runs/{check_run_id}/annotations', { check_run_id: id }, Annotation.array());
  return all
    .filter(({ annotation_level }) => annotation_level === 'failure')
    .slice(0, ANNOTATIONS_SHOWN)
    .map(({ path, start_line, message }) => `${path}:${start_line}: ${clip(message, 500)}`)
    .join('\n');
}

async function logOf(repository: HostedRepository, id: number): Promise<string> {
  return failingPart(await repository.tail('/actions/jobs/{job_id}/logs', { job_id: id }, LOG_READ_CHARS));
}
