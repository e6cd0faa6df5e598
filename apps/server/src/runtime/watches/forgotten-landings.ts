import { MissingRepository } from '../../workspace/missing-repository.ts';
import type { Runtime } from '../runtime.ts';
import type { Watch } from './watch.ts';

/**
 * Finds the runs that landed, and lost their branches, after the backup that the server may be starting from. It looks
 * once, since a restore takes a restart.
 */
export class ForgottenLandings implements Watch {
  private isStopped = false;

  constructor(private readonly runtime: Runtime) {}

  start(): void {
    for (const repo of this.runtime.store.runs.repositoriesOfUnfinished())
      this.look(repo).catch((err) => {
        if (!(err instanceof MissingRepository) && !this.isStopped)
          this.runtime.log.warn({ err, repo }, 'The kept commits of runs could not be read');
      });
  }

  stop(): void {
    this.isStopped = true;
  }

  private async look(repo: string): Promise<void> {
    const { store, runs, repositories, landings } = this.runtime;
    const kept = await repositories.runsWithKeptCommits(repo);
    for (const id of store.runs.unfinishedIn(repo).filter((each) => kept.has(each))) {
      if (this.isStopped) return;
      const run = runs.abridged(id);
      if ((await repositories.tip(repo, run.branch)) === null) await landings.lookForForgotten(run);
    }
  }
}
