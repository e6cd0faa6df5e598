/** Lets the worktrees that went out of use last keep their packages, and frees those of the others, one at a time. */
export class IdleWorktrees {
  /** By run, the earliest first. */
  private readonly idle = new Set<string>();
  private freeing = Promise.resolve();

  constructor(
    private readonly howManyKeep: () => number,
    private readonly freePackagesOf: (runId: string) => Promise<void>,
    private readonly log: { warn(fields: object, message: string): void },
  ) {}

  inUse(runId: string): void {
    this.idle.delete(runId);
  }

  outOfUse(runId: string): void {
    this.idle.add(runId);
    for (const id of this.idle) {
      if (this.idle.size <= this.howManyKeep()) return;
      this.idle.delete(id);
      this.freeing = this.freeing
        .then(() => this.freePackagesOf(id))
        .catch((error) => this.log.warn({ err: error, runId: id }, "A worktree's packages could not be freed"));
    }
  }
}
