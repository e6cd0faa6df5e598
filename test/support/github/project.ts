import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Files, Repository } from '../repository.ts';
import { until } from '../until.ts';
import type { World } from '../world.ts';

interface MergeRequest {
  sha: string;
  merge_method: string;
  commit_title?: string;
  commit_message: string;
}

export interface Pull {
  number: number;
  title: string;
  body: string;
  branch: string;
  base: string;
  state: 'open' | 'closed' | 'merged';
  comments: { login: string; body: string }[];
  reviews: { id: number; login: string; state: string; body: string; comments: object[] }[];
  /** The commit that GitHub's merge queue tests, while the pull request is in it. */
  queuedAs?: string;
  /** A merge that has been asked for, and that happens when its result is first read. */
  mergeRequest?: MergeRequest;
  /** A head that the API goes on showing after a push. */
  staleHead?: string;
  merge?: MergeRequest;
  mergedAs?: string;
}

export interface Issue {
  number: number;
  title: string;
  body: string | null;
  state: string;
  labels: { name: string; by: string; at?: string }[];
  edits: { part: 'title' | 'body'; by: string; at: string }[];
  comments: Pull['comments'];
}

export interface CheckRun {
  name: string;
  conclusion: string | null;
  log?: string;
  annotation?: string;
  /** For a job of GitHub Actions, the place of its run among `workflowRuns`. */
  run?: number;
}

export interface WorkflowRun {
  /** The name of its file, without folder and extension. */
  workflow: string;
  conclusion: string | null;
  event?: string;
}

export interface Reply {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

/** In place of a reply. `lost` and `withheld` let the request take effect, and then cut the line or never answer. */
export type Mishap = Reply | 'lost' | 'withheld' | 'garbled';

/** One repository on the stand-in: a real bare one, a user's clone of it, and what GitHub keeps beside it. */
export class Project {
  readonly bare: string;
  readonly clone: Repository;
  readonly pulls: Pull[] = [];
  readonly issues: Issue[] = [];
  readonly statuses: { sha: string; context: string; state: string; description: string }[] = [];
  /** Given the commit's place among those that checks were asked for, from 1. */
  checks: (nth: number) => CheckRun[] = () => [];
  workflowRuns: (nth: number) => WorkflowRun[] = () => [];
  /** The names of the workflows that GitHub knows. */
  readonly workflows: string[] = [];
  requiredChecks = { byRules: [] as string[], byProtection: [] as string[] };
  mergeableState: (head: string) => string = () => 'clean';
  hasMergeQueue = false;
  readonly checked: string[] = [];
  readonly permissions: Record<string, string> = { maintainer: 'write', owner: 'admin', reader: 'read' };
  settings: object = {};
  /** The files of Git LFS, by their ids. */
  readonly largeFiles = new Map<string, string>();
  readonly requests: { operation: string; status: number; at: number }[] = [];
  readonly mishaps = new Map<string, { mishap: Mishap; times: number }>();
  #colleague?: Repository;

  constructor(
    private readonly world: World,
    readonly name: string,
    site: string,
    files?: Files,
  ) {
    this.clone = world.newRepo(files);
    this.bare = join(world.folder, 'github', 'acme', `${name}.git`);
    this.clone.git('clone', '--quiet', '--bare', '--template=', '.', this.bare);
    this.clone.git('remote', 'add', 'origin', `${site}/acme/${name}.git`);
  }

  /** The only one. */
  get pull(): Pull {
    if (this.pulls.length !== 1) throw new Error(`There are ${this.pulls.length} pull requests.`);
    return this.pulls[0];
  }

  tip(branch: string) {
    const loose = join(this.bare, 'refs/heads', branch);
    if (existsSync(loose)) return readFileSync(loose, 'utf8').trim();
    return execFileSync('git', ['rev-parse', branch], { cwd: this.bare, env: this.world.env, encoding: 'utf8' }).trim();
  }

  /** A commit's number for `checks`. The base's own commits have none. */
  nth(commit: string) {
    return this.checked.indexOf(commit) + 1 || (commit === this.tip('main') ? 0 : this.checked.push(commit));
  }

  /** Someone else changes a branch, from a clone of their own. */
  push(branch: string, change: Files | ((clone: Repository) => unknown)) {
    this.#colleague ??= this.world.newRepo();
    const clone = this.#colleague;
    clone.git('fetch', '--quiet', this.bare, '+refs/heads/*:refs/remotes/origin/*');
    clone.git('checkout', '--quiet', '--detach', `origin/${branch}`);
    if (typeof change === 'function') change(clone);
    else clone.commit(change);
    clone.git('push', '--quiet', '--force', this.bare, `HEAD:refs/heads/${branch}`);
    return this.tip(branch);
  }

  review(login: string, state: string, body: string, comments: object[] = []) {
    this.pull.reviews.push({ id: this.pull.reviews.length + 1, login, state, body, comments });
  }

  openIssue(fields: Partial<Issue> = {}) {
    const number = 100 + this.issues.length;
    const issue: Issue = {
      number,
      title: `Issue ${number}`,
      body: null,
      state: 'open',
      labels: [],
      edits: [],
      comments: [],
      ...fields,
    };
    this.issues.push(issue);
    return issue;
  }

  /** The `countersign` status. */
  standing(sha: string) {
    return this.statuses.findLast((status) => status.sha === sha && status.context === 'countersign')?.state;
  }

  fail(operation: string, mishap: Mishap, times = 1) {
    this.mishaps.set(operation, { mishap, times });
  }

  count(operation: string) {
    return this.requests.filter((request) => request.operation === operation).length;
  }

  /** Waits until a poll that began after this call has been acted on. */
  async polled(operation = 'pulls/list-reviews') {
    const target = this.count(operation) + 3;
    await until(`more of ${operation}`, () => this.count(operation) >= target);
  }
}
