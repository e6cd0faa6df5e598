import type { RunSummary } from '@countersign/shared';
import { owedCleanUp } from '../../core/model/clean-up.ts';
import { type RunRecord, sameRepository } from '../../core/model/run.ts';
import { isOpen } from '../../core/model/steps.ts';
import type { Runtime } from '../runtime.ts';

const isDue = (run: RunRecord): boolean => owedCleanUp(run) !== null && !run.steps.some(isOpen);

/** Has merged runs cleaned up as `merge.deleteBranch` asks. Only the store knows which runs at rest need a branch. */
export class MergedBranches {
  private next: NodeJS.Immediate | undefined;
  private isStopped = false;

  constructor(private readonly runtime: Runtime) {}

  /** A run that has ended or been archived may be due for a clean-up, or may free another run's branch. */
  start(): void {
    const isOver = ({ state, archived }: RunSummary): boolean => state === 'merged' || state === 'rejected' || archived;
    this.runtime.watch(({ runs }) => runs.some(isOver) && this.refresh());
    this.refresh();
  }

  stop(): void {
    this.isStopped = true;
  }

  private refresh(): void {
    this.next ??= setImmediate(() => {
      this.next = undefined;
      for (const run of this.isStopped ? [] : this.runtime.runs.groups.list('owedCleanUp')) {
        if (isDue(run))
          this.cleanUp(run.id).catch((error) =>
            this.runtime.log.error({ err: error, runId: run.id }, 'A merged run could not be cleaned up'),
          );
      }
    });
  }

  private cleanUp(id: string): Promise<void> {
    const { store, runs, dispatcher } = this.runtime;
    return store.writes.write(() => {
      const run = runs.get(id);
      if (isDue(run)) dispatcher.dispatch(id, { type: 'clean_up', isBranchNeeded: this.isBranchNeeded(run) });
    });
  }

  /** An unfinished run that is not archived comes after this one, or has its branch as its base. */
  private isBranchNeeded(run: RunRecord): boolean {
    const { store, runs } = this.runtime;
    const basedOn = store.runs.unfinishedBasedOn(run.branch).filter((id) => sameRepository(runs.abridged(id), run));
    return [...store.runs.dependantsOf(run.id), ...basedOn].some((id) => !runs.abridged(id).operator.archived);
  }
}
