import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { z } from 'zod';
import type { Job, StepKey, Work } from '../../../core/model/jobs.ts';
import type { Home } from '../../../home.ts';
import { Locks } from '../../../workspace/locks.ts';
import { readJson, writeAtomically } from '../../step-files.ts';
import type { Assignment, Ticket } from '../protocol.ts';
import type { Line } from './line.ts';
import { Mirror } from './mirror.ts';
import type { Runner } from './runner.ts';

const Holding = z.object({
  mirror: z.string(),
  branch: z.string(),
  base: z.string(),
  sandbox: z.enum(['auto', 'required', 'off']),
  /** Null while the worktree is not known to be up to date. */
  tenure: z.string().nullable(),
  /** Where the control plane last had the branch. */
  tip: z.string().nullable(),
  /** Set-aside commits that the control plane has, or is not to get. */
  kept: z.array(z.string()),
});
type Holding = z.infer<typeof Holding>;

const CHORE_TIMEOUT_MS = 600_000;

/** The runs of which this worker has a worktree, and how each stands to the control plane's branch. */
export class Holdings {
  private readonly folder: string;
  private readonly locks = new Locks();

  constructor(
    private readonly home: Home,
    private readonly env: NodeJS.ProcessEnv,
    private readonly runner: Runner,
    private readonly line: Line,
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

  /** Gets all that the job needs, and gives the job as the runner is to see it. */
  async receive(ticket: Ticket, assignment: Assignment, signal: AbortSignal): Promise<{ job: Job; mirror: Mirror }> {
    const { job, furnishings, commits } = assignment;
    const { repo, base, copy } = job.workplace;
    const mirror = Mirror.of(this.home, repo, this.env);
    const stock = async (): Promise<void> => {
      await mirror.furnish(furnishings, base);
      await mirror.obtain(commits, (has) => (take) => this.line.download('bundle', { ticket, has }, signal, take));
      await mirror.label(base, assignment.branches);
      const isNew = job.work.kind === 'prepare' || this.read(ticket.runId)?.tenure !== assignment.tenure;
      if (copy.length === 0 || (!isNew && existsSync(this.home.worktree(ticket.runId)))) return;
      await mirror.takeCopies(copy, (take) => this.line.download('copies', { ticket }, signal, take));
    };
    await this.locks.exclusive(mirror.path, stock, signal);
    await this.locks.exclusive(ticket.runId, () => this.catchUp(ticket.runId, mirror, assignment), signal);
    return { job: { ...job, workplace: { ...job.workplace, repo: mirror.path } }, mirror };
  }

  /** What the runner has set aside since the last hand-in. */
  async newlyKept(runId: string, mirror: Mirror): Promise<string[]> {
    const kept = await mirror.keptFor(runId);
    const known = this.read(runId)?.kept ?? [];
    return kept.filter((commit) => !known.includes(commit));
  }

  /** Settles before the run's next step looks at the worktree, which may arrive sooner than the answer does. */
  handIn(runId: string, kept: string[], send: () => Promise<{ tip: string | null }>): Promise<void> {
    return this.locks.shared(runId, async () => {
      const { tip } = await send();
      const holding = this.read(runId);
      if (holding) this.write(runId, { ...holding, tip, kept: [...holding.kept, ...kept] });
    });
  }

  /** Removes the run's worktree and steps. Work that exists only here stays on the mirror's branch. */
  drop(runId: string, isInUse: () => boolean): Promise<void> {
    return this.locks.exclusive(runId, async () => {
      const holding = this.read(runId);
      if (isInUse()) return;
      if (holding && existsSync(this.home.worktree(runId))) await this.release(runId, holding);
      await rm(this.home.steps(runId), { recursive: true, force: true });
      rmSync(this.fileOf(runId), { force: true });
      if (holding) await new Mirror(holding.mirror, this.env).tidy();
    });
  }

  /** Brings the worktree to the control plane's tip if the run has been elsewhere, or someone has moved its branch. */
  private async catchUp(runId: string, mirror: Mirror, assignment: Assignment): Promise<void> {
    const { job, surroundings, tenure, tip, merging } = assignment;
    const before = this.read(runId);
    if (before?.tenure === tenure && (before.tip === tip || tip === null)) return;

    const { branch, base } = job.workplace;
    const holding = { mirror: mirror.path, branch, base, sandbox: surroundings.sandbox, tip, tenure: null, kept: [] };
    this.write(runId, holding);
    const hasWorktree = existsSync(this.home.worktree(runId));
    if (hasWorktree && tip !== null) {
      await this.chore(runId, holding, { kind: 'undo', to: tip });
    } else {
      if (hasWorktree) await this.release(runId, holding);
      await mirror.setBranch(branch, tip);
    }
    if (merging) await this.runner.chore(runId, { ...job.workplace, repo: mirror.path }, surroundings, merging);
    this.write(runId, { ...holding, tenure, kept: await mirror.keptFor(runId) });
  }

  private release(runId: string, holding: Holding): Promise<void> {
    const message = 'chore: keep what was in the worktree';
    const order = { message, from: holding.tip ?? holding.base, listChangesSince: null };
    return this.chore(runId, holding, { kind: 'release', order });
  }

  private chore(runId: string, { mirror: repo, branch, base, sandbox }: Holding, work: Work): Promise<void> {
    const workplace = { repo, branch, base, copy: [], setup: [], env: {}, commandTimeoutMs: CHORE_TIMEOUT_MS };
    const surroundings = { sandbox, passEnv: [], withheld: [], heartbeatMs: CHORE_TIMEOUT_MS };
    return this.runner.chore(runId, workplace, surroundings, work);
  }

  private read(runId: string): Holding | null {
    return Holding.safeParse(readJson(this.fileOf(runId))).data ?? null;
  }

  private write(runId: string, holding: Holding): void {
    writeAtomically(this.fileOf(runId), holding);
  }

  private fileOf(runId: string): string {
    return join(this.folder, `${runId}.json`);
  }
}
