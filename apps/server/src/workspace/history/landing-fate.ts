// Finds out what has become of a landed change: a branch can be reset or rebased, and a commit can be reverted.
import type { LandingFate } from '../../core/model/merge-queue.ts';
import { isKnownAncestor } from '../ancestry.ts';
import type { GitOptions } from '../git.ts';
import { type CommitOutline, type DiffOutline, outlineCommit, outlineDiff } from './commit-outlines.ts';
import { lastCommitOf } from './foreign-heads.ts';
import { holdsChange } from './held-change.ts';
import { type BranchChange, findLanding, lacksAllOf, listCommits, readProgress } from './landed-change.ts';
import { findSuccessor } from './rewritten-commits.ts';

/** Only so many of a branch's latest commits are searched for a revert. */
const MOST_COMMITS = 500;

/** A merged run's change, and what was last known of it. */
export interface Landing extends BranchChange {
  id: string;
  fate: LandingFate;
  /** What undoing the change looks like. It is read when it is first needed. */
  inverse?: DiffOutline;
}

const names = ({ reverts }: CommitOutline, commit: string): boolean => reverts.some((id) => commit.startsWith(id));

/** A base branch at one commit. Many runs are looked for in one, so it reads its own commits only once. */
export class BranchAtTip {
  /** Latest first. */
  private ownCommits: Promise<string[]> | undefined;

  constructor(
    readonly tip: string,
    private readonly options: GitOptions,
  ) {}

  /** `seen` is an earlier tip at which the landing's fate was already so. Only what is new since then is read. */
  async fateOf(landing: Landing, seen?: string): Promise<LandingFate> {
    const { landedAs, takenBack } = landing.fate;
    const since = seen !== undefined && (await this.holds(seen)) ? seen : null;
    const revert = takenBack?.revertedBy;
    if (revert && (await this.holds(revert))) {
      const again = await this.findReturn(landing, revert, since ?? revert);
      return again === null ? landing.fate : this.fateAfter(landing, again);
    }
    if (await this.holds(landedAs)) return this.fateAfter(landing, landedAs, takenBack ? null : since);
    const rewritten = await this.findRewritten(landing, since ?? landing.forkPoint);
    return rewritten === null ? { landedAs, takenBack: { revertedBy: null } } : this.fateAfter(landing, rewritten);
  }

  async holds(commit: string): Promise<boolean> {
    return (await this.latestCommits()).includes(commit) || isKnownAncestor(commit, this.tip, this.options);
  }

  private latestCommits(): Promise<string[]> {
    this.ownCommits ??= this.listOwn([]);
    return this.ownCommits;
  }

  private listOwn(leftOut: string[]): Promise<string[]> {
    return listCommits(['--first-parent', `--max-count=${MOST_COMMITS}`, this.tip, ...leftOut, '--'], this.options);
  }

  /** Oldest first. */
  private async *commitsAfter(commit: string): AsyncGenerator<CommitOutline> {
    const latest = await this.latestCommits();
    const later = latest.includes(commit)
      ? latest.slice(0, latest.indexOf(commit))
      : await this.listOwn([`^${commit}`]);
    for (const id of later.reverse()) yield outlineCommit(id, this.options);
  }

  /** The fate of a change that came onto the branch with `landedAs`, and was still there at `since`. */
  private async fateAfter(landing: Landing, landedAs: string, since: string | null = null): Promise<LandingFate> {
    for await (const commit of this.commitsAfter(since ?? landedAs)) {
      if (!(await this.takesBack(commit, landing, landedAs))) continue;
      const again = await this.findReturn(landing, commit.id, commit.id);
      return again === null ? { landedAs, takenBack: { revertedBy: commit.id } } : this.fateAfter(landing, again);
    }
    return { landedAs, takenBack: null };
  }

  /**
   * Ordinary work rewrites, moves and deletes a run's lines too. So a commit must name one of the run's as reverted, or
   * else leave nothing of the change and either say that it undoes something or do nothing besides.
   */
  private async takesBack(commit: CommitOutline, landing: Landing, landedAs: string): Promise<boolean> {
    const { options } = this;
    const { base, head } = landing;
    if (commit.reverts.length > 0) {
      const own = [landedAs, ...(await listCommits([head, `^${base}`, '--'], options))];
      if (own.some((id) => names(commit, id))) return !(await holdsChange(commit.id, base, head, options));
    }
    landing.inverse ??= await outlineDiff(head, base, options);
    const { shape, paths } = landing.inverse;
    const isSuspect = commit.shape === shape || paths.every((path) => commit.undoesIn?.has(path));
    if (!isSuspect || !(await lacksAllOf(commit.id, landing, options))) return false;
    return !(await lacksAllOf(`${commit.id}^`, landing, options));
  }

  private async findChange(landing: Landing, since: string): Promise<string | null> {
    return findLanding(landing, await readProgress(since, this.tip, this.options), this.options);
  }

  private async findReturn(landing: Landing, revert: string, since: string): Promise<string | null> {
    for await (const commit of this.commitsAfter(since)) if (names(commit, revert)) return commit.id;
    return this.findChange(landing, since);
  }

  /** A rebase or a squash keeps the change under another commit. */
  private async findRewritten(landing: Landing, since: string): Promise<string | null> {
    return (
      (await this.findChange(landing, since)) ??
      (await this.findAmended(landing, since)) ??
      this.findOverwritten(landing, since)
    );
  }

  /** An amended commit still has the run's trailer. */
  private async findAmended({ id, head }: Landing, since: string): Promise<string | null> {
    const commit = await lastCommitOf({ id, base: since }, this.tip, this.options);
    // A reset may have left the first of the run's commits.
    return commit === null || (await isKnownAncestor(commit, head, this.options)) ? null : commit;
  }

  /** A person's squash has no trailer, and may hold later work on the same lines. */
  private async findOverwritten(landing: Landing, since: string): Promise<string | null> {
    const range = ['--first-parent', `--max-count=${MOST_COMMITS}`, this.tip, `^${since}`];
    const commit = await findSuccessor(landing.fate.landedAs, range, this.options);
    return commit === null || (await lacksAllOf(commit, landing, this.options)) ? null : commit;
  }
}
