import { RESTING_STATES, type RunState } from '@countersign/shared';
import type { Logger } from 'pino';
import type { RunRecord } from '../../core/model/run.ts';
import { statusOf } from '../../core/model/status.ts';
import { isOpen, isWriterStep } from '../../core/model/steps.ts';
import type { Home } from '../../home.ts';
import { gitEnvironment } from '../../workspace/git.ts';
import { IdleWorktrees } from '../../workspace/setup/idle-worktrees.ts';
import { freePackages, hasPackages } from '../../workspace/setup/installed-packages.ts';
import type { Runtime } from '../runtime.ts';

/** A run with a question is not among them, as whoever answers may want to try its work. */
const DONE: RunState[] = ['ready', 'merged', 'stopped', 'rejected'];
const WITH_PERSON: RunState[] = [...RESTING_STATES, 'paused'];
const CHANGES_READ = 1000;

const isUnused = (run: RunRecord): boolean =>
  DONE.includes(statusOf(run).state) &&
  !run.steps.some(isOpen) &&
  run.operator.takenOverBy === null &&
  run.operator.openedAt === null;

/** Of the runs that are done, only as many keep their installed packages as there are slots: those that ended last. */
export class RestingWorktrees {
  private isStopped = false;

  constructor(
    private readonly home: Home,
    private readonly runtime: Runtime,
    private readonly env: NodeJS.ProcessEnv,
    private readonly log: Logger,
  ) {}

  start(): void {
    const slots = (): number => this.runtime.machine.settings.concurrency;
    const worktrees = new IdleWorktrees(slots, (id) => this.free(id), this.log);
    this.runtime.watch(({ events }) => {
      for (const event of events) {
        if (event.type !== 'state_change') continue;
        if (DONE.includes(event.to)) worktrees.outOfUse(event.runId);
        else worktrees.inUse(event.runId);
      }
    });
  }

  stop(): void {
    this.isStopped = true;
  }

  /** A person may have changed the packages during that rest, and later work hides who changed what. */
  private hasWorkedOnAfterRest({ id, steps }: RunRecord): boolean {
    const changes = this.runtime.store.log.publicEvents({ runId: id, types: ['state_change'], limit: CHANGES_READ });
    const rest = changes.find((event) => event.type === 'state_change' && WITH_PERSON.includes(event.to));
    return (
      !rest || steps.some((step) => step.startedAt >= rest.at && (isWriterStep(step) || step.order.kind === 'commit'))
    );
  }

  private async free(id: string): Promise<void> {
    const { home, runtime } = this;
    const paths = { path: home.worktree(id), notesFile: home.worktreeNotes(id) };
    if (this.isStopped || !hasPackages(paths)) return;
    const run = runtime.runs.get(id);
    if (this.hasWorkedOnAfterRest(run)) return;
    const { repo, branch } = run;
    const place = { ...paths, repo, branch, env: gitEnvironment(this.env) };
    await freePackages(place, home.installs, () => !this.isStopped && isUnused(runtime.runs.get(id)));
  }
}
