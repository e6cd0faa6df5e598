import { basename } from 'node:path';
import { setImmediate as yieldToRequests } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { type FoundOnBase, mayLandByHand } from '../../core/commands/found-on-base.ts';
import type { RunRecord } from '../../core/model/run.ts';
import { isoTime } from '../../core/model/world.ts';
import type { BranchChange, BranchProgress } from '../../workspace/history/landed-change.ts';
import type { Runtime } from '../runtime.ts';
import { Poll } from './watch.ts';

const ROUND_MS = 10_000;
/** People archive what they have merged, or are about to. Older archived runs would only make each round longer. */
const ARCHIVED_FOR_MS = 14 * 24 * 3_600_000;
/** How many `BranchProgress` a round caches. Each can be large, and after a restart every run may need a different one. */
const PROGRESS_KEPT = 32;

/** As much of a run at rest as a round needs, so that runs are not replayed again and again. */
interface Watched extends BranchChange {
  id: string;
  repo: string;
  branch: string;
  baseRef: string;
  /** The paths that the run changes. They are read once the base has moved. */
  paths?: string[];
  /** Where each copy of the base branch was at the last look, by its ref. */
  seen: Map<string, string>;
  /** The local branch is gone, and its new name has been looked for. */
  isMissing?: true;
}

function watchedOf(run: RunRecord): Watched | null {
  const { id, repo, branch, baseRef, base, head, merge } = run;
  if (baseRef === null || !mayLandByHand(run)) return null;
  return { id, repo, branch, baseRef, base, head, forkPoint: merge.forkPoint, seen: new Map() };
}

type Found = Omit<FoundOnBase, 'remoteBranch'>;

/** What a round has read, since many runs share a base. */
interface RoundCache {
  tips: Map<string, Promise<Map<string, string>>>;
  progress: LRUCache<string, Promise<BranchProgress>>;
}

function cached<T>(
  known: { get(key: string): NoInfer<T> | undefined; set(key: string, value: NoInfer<T>): void },
  key: string,
  read: () => T,
): T {
  const value = known.get(key) ?? read();
  known.set(key, value);
  return value;
}

/** Notices that someone has put a run's change on its base branch, here or in a remote's copy that they fetched. */
export class BaseWatch extends Poll {
  /** By a run's id and version, so that any change to a run has it looked at afresh. */
  private watched = new Map<string, Watched | null>();
  private failing = new Set<string>();

  constructor(private readonly runtime: Runtime) {
    super(runtime.log, 'The base branches could not be watched');
  }

  protected pauseMs(): number {
    return ROUND_MS;
  }

  protected async round(): Promise<void> {
    const { store, runs } = this.runtime;
    const cache: RoundCache = { tips: new Map(), progress: new LRUCache({ max: PROGRESS_KEPT }) };
    const [before, wasFailing] = [this.watched, this.failing];
    this.watched = new Map();
    this.failing = new Set();
    for (const { id, version } of store.runs.unmergedAtRest(isoTime(Date.now() - ARCHIVED_FOR_MS))) {
      await yieldToRequests();
      if (this.isStopped) return;
      const key = `${id} ${version}`;
      try {
        const known = before.get(key);
        const run = known === undefined ? watchedOf(runs.abridged(id)) : known;
        this.watched.set(key, run);
        if (run) await this.look(run, cache);
      } catch (error) {
        this.watched.get(key)?.seen.clear();
        if (!wasFailing.has(id)) this.log.warn({ err: error, runId: id }, "A run's base branch could not be read");
        this.failing.add(id);
      }
    }
  }

  private async look(run: Watched, cache: RoundCache): Promise<void> {
    const { repositories, bases, runs } = this.runtime;
    const { id, repo, baseRef, seen } = run;
    const tips = await cached(cache.tips, `${repo} ${baseRef}`, () => repositories.tipsOfBase(repo, baseRef));
    const local = `refs/heads/${baseRef}`;
    for (const [ref, to] of tips) {
      const from = seen.get(ref) ?? run.forkPoint;
      // A branch may track another local one, which is no copy of it.
      if (from === to || (ref !== local && ref.startsWith('refs/heads/'))) continue;
      const progress = await cached(cache.progress, `${repo} ${from} ${to}`, () =>
        repositories.progress(repo, from, to),
      );
      const found = await this.find(run, progress);
      if (found && !this.isStopped) {
        const remoteBranch = ref === local ? null : ref.replace(/^refs\/remotes\//, '');
        return this.runtime.dispatch(id, { type: 'note_found_on_base', found: { ...found, remoteBranch } });
      }
      seen.set(ref, to);
    }
    if (tips.has(local) || run.isMissing) return;
    run.isMissing = true;
    if (!this.isStopped) await bases.followLocalRename(runs.get(id));
  }

  private async find(run: Watched, progress: BranchProgress): Promise<Found | null> {
    const { repositories } = this.runtime;
    const { repo, head } = run;
    run.paths ??= await repositories.pathsOfChange(repo, run, progress.to);
    if (!progress.commits.has(head) && !run.paths.some((path) => progress.fileNames.has(basename(path)))) return null;
    // The base may have moved them.
    run.paths = undefined;
    const commit = await repositories.findLanding(repo, run, progress);
    return commit === null ? this.findEdited(run, progress) : { head, commit };
  }

  /** Someone may have committed to the run's branch before they merged it. */
  private async findEdited(run: Watched, progress: BranchProgress): Promise<Found | null> {
    const { repositories, runs } = this.runtime;
    const tip = await repositories.tip(run.repo, run.branch);
    if (tip === null || tip === run.head) return null;
    const { newBase } = await repositories.inspectHead(runs.get(run.id), tip);
    if (newBase?.differsFromBase === false) return null;
    const change = { forkPoint: newBase?.forkPoint ?? run.forkPoint, base: newBase?.base ?? run.base, head: tip };
    const commit = await repositories.findLanding(run.repo, change, progress);
    return commit === null ? null : { head: run.head, commit, edited: { head: tip, newBase } };
  }
}
