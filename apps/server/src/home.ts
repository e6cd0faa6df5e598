import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where everything lives under `COUNTERSIGN_HOME`. */
export class Home {
  readonly root: string;

  constructor(root: string) {
    this.root = resolve(root);
  }

  static from(env: NodeJS.ProcessEnv): Home {
    return new Home(env.COUNTERSIGN_HOME || join(homedir(), '.countersign'));
  }

  get config(): string {
    return join(this.root, 'config.yaml');
  }

  get database(): string {
    return join(this.root, 'countersign.db');
  }

  get token(): string {
    return join(this.root, 'token');
  }

  /** Lists the tokens and sessions that are valid. No backup holds it, so no restore takes it back. */
  get validHashes(): string {
    return join(this.root, 'valid-tokens');
  }

  /** Lists, by their hashes, the values that viewers may not see, also once the settings no longer have them. */
  get hiddenValues(): string {
    return join(this.root, 'hidden-values');
  }

  get serverFile(): string {
    return join(this.root, 'server.json');
  }

  get runner(): string {
    return join(this.root, 'runner');
  }

  get worktrees(): string {
    return join(this.root, 'worktrees');
  }

  worktree(runId: string): string {
    return join(this.worktrees, runId);
  }

  worktreeNotes(runId: string): string {
    return join(this.runner, 'worktrees', `${runId}.json`);
  }

  /** Holds the files that people left in worktrees which have been freed. */
  get kept(): string {
    return join(this.root, 'kept');
  }

  /** Holds one folder for each clean checkout. */
  get checkouts(): string {
    return join(this.root, 'checkouts');
  }

  /** Holds the untouched installs that worktrees and clean checkouts are given copies of. */
  get installs(): string {
    return join(this.root, 'installs');
  }

  /** Holds the package caches of confined processes, in one folder for each repository. */
  get caches(): string {
    return join(this.root, 'caches');
  }

  /** Holds one folder for each step of the run. */
  steps(runId: string): string {
    return join(this.root, 'steps', runId);
  }

  /** Holds the step's brief, transcript and result. */
  step(runId: string, stepId: string): string {
    return join(this.steps(runId), stepId.replaceAll('/', '+'));
  }
}
