import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { NetworkSettings } from '@countersign/shared';
import { z } from 'zod';
import type { Job, StepKey, Work } from '../../../core/model/jobs.ts';
import type { Home } from '../../../home.ts';
import { followRename } from '../../../workspace/branches/branch-rename.ts';
import { removeTree } from '../../../workspace/files/folders.ts';
import { readJson, writeAtomically } from '../../../workspace/files/json-file.ts';
import { gitEnvironment } from '../../../workspace/git.ts';
import { Locks } from '../../../workspace/locks.ts';
import { freePackages } from '../../../workspace/setup/installed-packages.ts';
import { CheckoutPool } from '../../checkouts/pool.ts';
import { removeOldConversations } from '../../old-conversations.ts';
import { dueCaches, removeCaches } from '../../sandbox/caches.ts';
import type { JobDetails, Ticket } from '../protocol.ts';
import type { LocalRunner } from './local-runner.ts';
import { Mirror } from './mirror.ts';
import type { ServerClient } from './server-client.ts';

const WorktreeRecord = z.object({
  mirror: z.string(),
  branch: z.string(),
  base: z.string(),
  sandbox: z.enum(['auto', 'required', 'off']),
  network: NetworkSettings.optional(),
  /**
   * The `locationId` of the run's last job here: see `JobDetails`. Null while the worktree is not known to be up to date.
   */
  locationId: z.string().nullable(),
  /** Where the server last had the branch. */
  tip: z.string().nullable(),
  /**
   * Commits under `refs/countersign/` that need not be handed in: the server has them, or they are from an earlier
   * worktree.
   */
  kept: z.array(z.string()),
});
type WorktreeRecord = z.infer<typeof WorktreeRecord>;

/** 0.1.0 stored `locationId` as `tenure`. */
const StoredRecord = z
  .looseObject({ tenure: z.string().nullish() })
  .transform(({ tenure, ...record }): unknown => ({ locationId: tenure, ...record }))
  .pipe(WorktreeRecord);

const INTERNAL_JOB_TIMEOUT_MS = 600_000;
/** How long a worker keeps the package caches of a repository that it no longer works on. */
const CACHE_LIFE_MS = 14 * 86_400_000;

/** This worker's worktrees, one for each run. It keeps each in step with the run's branch on the server. */
export class RunWorktrees {
  private readonly folder: string;
  private readonly locks = new Locks();

  constructor(
    private readonly home: Home,
    private readonly env: NodeJS.ProcessEnv,
    private readonly runner: LocalRunner,
    private readonly server: ServerClient,
  ) {
    this.folder = join(home.root, 'runs');
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
  }

  get runs(): string[] {
    return readdirSync(this.folder).flatMap((name) => (name.endsWith('.json') ? [basename(name, '.json')] : []));
  }

  /** The steps that have a folder here and no result. */
  unfinished(): StepKey[] {
    return this.runs.flatMap((runId) =>
      (existsSync(this.home.steps(runId)) ? readdirSync(this.home.steps(runId)) : [])
        .filter((name) => !name.startsWith('.') && !existsSync(join(this.home.steps(runId), name, 'result.json')))
        .map((name) => ({ runId, stepId: name.replaceAll('+', '/') })),
    );
  }

  /** Downloads what the job needs and updates the worktree. Returns the job with the mirror as its repository. */
  async prepare(ticket: Ticket, details: JobDetails, signal: AbortSignal): Promise<{ job: Job; mirror: Mirror }> {
    const { job, gitSetup, commits } = details;
    const { repo, base, copy } = job.workplace;
    const mirror = Mirror.of(this.home, repo, this.env);
    const updateMirror = async (): Promise<void> => {
      await mirror.applyGitSetup(gitSetup, base);
      await mirror.fetchMissing(
        commits,
        (has) => (take) => this.server.download('bundle', { ticket, has }, signal, take),
      );
      await mirror.pointBranchesAt(base, details.branches);
      const isNew = job.work.kind === 'prepare' || this.read(ticket.runId)?.locationId !== details.locationId;
      if (copy.length === 0 || (!isNew && existsSync(this.home.worktree(ticket.runId)))) return;
      await mirror.updateCopiedFiles(copy, (take) => this.server.download('copies', { ticket }, signal, take));
    };
    await this.locks.exclusive(mirror.path, updateMirror, signal);
    await this.locks.exclusive(ticket.runId, () => this.updateWorktree(ticket.runId, mirror, details), signal);
    return { job: { ...job, workplace: { ...job.workplace, repo: mirror.path, origin: repo } }, mirror };
  }

  /** The commits that the runner has taken off the branch and kept since the last hand-in. */
  async newlyKept(runId: string, mirror: Mirror): Promise<string[]> {
    const kept = await mirror.keptFor(runId);
    const known = this.read(runId)?.kept ?? [];
    return kept.filter((commit) => !known.includes(commit));
  }

  /**
   * Sends a result and records the new tip. The run's next step may arrive before the reply does, so a lock holds it
   * back.
   */
  handIn(runId: string, kept: string[], send: () => Promise<{ tip: string | null }>): Promise<void> {
    return this.locks.shared(runId, async () => {
      const { tip } = await send();
      const record = this.read(runId);
      if (record) this.write(runId, { ...record, tip, kept: [...record.kept, ...kept] });
    });
  }

  async freePackages(runId: string, isInUse: () => boolean): Promise<void> {
    const { home } = this;
    const record = this.read(runId);
    if (!record) return;
    const paths = { path: home.worktree(runId), notesFile: home.worktreeNotes(runId) };
    const place = { ...paths, repo: record.mirror, branch: record.branch, env: gitEnvironment(this.env) };
    await this.locks.exclusive(runId, () => freePackages(place, home.installs, () => !isInUse()));
  }

  /** Removes the run's worktree, clean checkouts and steps. Work that exists only here stays on the mirror's branch. */
  drop(runId: string, isInUse: () => boolean): Promise<void> {
    return this.locks.exclusive(runId, async () => {
      const record = this.read(runId);
      if (isInUse()) return;
      if (record && existsSync(this.home.worktree(runId))) await this.release(runId, record);
      await new CheckoutPool(this.home).removeLastUsedBy(runId);
      await removeCaches(dueCaches(this.home, (usedAt) => Date.now() - usedAt > CACHE_LIFE_MS));
      await removeTree(this.home.steps(runId));
      rmSync(this.fileOf(runId), { force: true });
      if (record) await new Mirror(record.mirror, this.env).collectGarbage();
      // A worker keeps no transcripts, so only the shortest period holds.
      await removeOldConversations(this.home, this.env, [], () => true);
    });
  }

  /** Brings the worktree to the server's tip if the run has been on another worker, or someone has moved its branch. */
  private async updateWorktree(runId: string, mirror: Mirror, details: JobDetails): Promise<void> {
    const { job, surroundings, locationId, tip, merging } = details;
    const { sandbox, network } = surroundings;
    const before = this.read(runId);
    const { branch, base, formerBranches } = job.workplace;
    await followRename({ cwd: mirror.path, env: gitEnvironment(this.env) }, branch, formerBranches);
    if (before?.locationId === locationId && (before.tip === tip || tip === null)) {
      // The worktree is removed under the settings and the branch of its last job.
      if (!isDeepStrictEqual([before.branch, before.sandbox, before.network], [branch, sandbox, network]))
        this.write(runId, { ...before, branch, sandbox, network });
      return;
    }

    const record = {
      mirror: mirror.path,
      branch,
      base,
      sandbox,
      network,
      tip,
      locationId: null,
      kept: [],
    };
    this.write(runId, record);
    const hasWorktree = existsSync(this.home.worktree(runId));
    if (hasWorktree && tip !== null) {
      await this.runInternalJob(runId, record, { kind: 'undo', to: tip });
    } else {
      if (hasWorktree) await this.release(runId, record);
      await mirror.setBranch(branch, tip);
    }
    if (merging)
      await this.runner.runInternalJob(runId, { ...job.workplace, repo: mirror.path }, surroundings, merging);
    this.write(runId, { ...record, locationId, kept: await mirror.keptFor(runId) });
  }

  private release(runId: string, record: WorktreeRecord): Promise<void> {
    const message = 'chore: keep what was in the worktree';
    const order = { message, from: record.tip ?? record.base, listChangesSince: null };
    return this.runInternalJob(runId, record, { kind: 'release', order });
  }

  private runInternalJob(
    runId: string,
    { mirror: repo, branch, base, sandbox, network }: WorktreeRecord,
    work: Work,
  ): Promise<void> {
    const workplace = {
      repo,
      origin: repo,
      branch,
      base,
      copy: [],
      setup: [],
      env: {},
      commandTimeoutMs: INTERNAL_JOB_TIMEOUT_MS,
    };
    const surroundings = { sandbox, network, passEnv: [], withheld: [], heartbeatMs: INTERNAL_JOB_TIMEOUT_MS };
    return this.runner.runInternalJob(runId, workplace, surroundings, work);
  }

  private read(runId: string): WorktreeRecord | null {
    return StoredRecord.safeParse(readJson(this.fileOf(runId))).data ?? null;
  }

  private write(runId: string, record: WorktreeRecord): void {
    writeAtomically(this.fileOf(runId), record);
  }

  private fileOf(runId: string): string {
    return join(this.folder, `${runId}.json`);
  }
}
