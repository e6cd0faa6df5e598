// Builds the commits that would put a group of runs on their base, one run on top of the other.
import type { HeadToLand, MemberWork, MergedWork } from '../../../core/model/jobs.ts';
import type { PlacedHead } from '../../../core/model/results.ts';
import { isAncestor } from '../../../workspace/ancestry.ts';
import { writeCommit } from '../../../workspace/commits/commit.ts';
import { beginMerge } from '../../../workspace/commits/merging.ts';
import { fallbackIdentity, readConfig } from '../../../workspace/config.ts';
import { type GitOptions, git } from '../../../workspace/git.ts';
import { withCredits } from '../../../workspace/history/credits.ts';
import { findLanding, readProgress } from '../../../workspace/history/landed-change.ts';
import type { WorktreeLocation } from '../../../workspace/worktree.ts';
import type { LentCheckout } from '../../checkouts/lent-checkout.ts';
import type { RunningStep } from '../step.ts';
import { mergeCommitOptions } from '../sync.ts';
import { holds } from './base-branch.ts';

async function filterAsync<T>(items: T[], keep: (item: T) => Promise<boolean>): Promise<T[]> {
  const kept: T[] = [];
  for (const item of items) if (await keep(item)) kept.push(item);
  return kept;
}

/** A person has taken work off the base branch again, and git would not merge the run as it should. */
export class RevertedWork extends Error {}

export class Combination {
  tip: string;
  readonly members: MemberWork[] = [];
  placed: PlacedHead[] = [];
  private readonly inRepository: GitOptions;
  /** The commit whose files the checkout holds, if it holds no others. */
  private checkedOut: string | null = null;

  /** Without a checkout it can take only heads that need no new commit. */
  constructor(
    private readonly step: RunningStep,
    private readonly location: WorktreeLocation,
    readonly base: string,
    private readonly checkout: LentCheckout | null,
  ) {
    this.tip = base;
    this.inRepository = { cwd: location.repo, env: location.env };
  }

  /** Gives the paths in conflict, if the member could not be added. The combination is then as it was. */
  async add(member: MemberWork): Promise<string[] | null> {
    const { tip, placed } = this;
    const carried = await filterAsync(member.carries, ({ head }) => holds(this.location, member.head, head));
    // Squashed, each run that it holds gets a commit of its own, unless only their sum merges.
    if (member.strategy === 'squash') for (const earlier of carried) await this.place(earlier, member);
    let conflicts = await this.place(member, member);
    if (conflicts && this.tip !== tip) {
      Object.assign(this, { tip, placed });
      conflicts = await this.place(member, member);
    }
    if (conflicts) {
      Object.assign(this, { tip, placed });
      return conflicts;
    }
    for (const earlier of carried)
      if (!this.find(earlier)) this.record(earlier, (await this.foundOnBase(earlier, member)) ?? this.tip);
    this.members.push(member);
    return null;
  }

  /** What the member merges into its own branch to catch up with the base. */
  async baseFor(member: MemberWork): Promise<string> {
    return this.withSquashed(this.base, member.head, await this.landedBefore(member));
  }

  private find({ id, head }: HeadToLand, among = this.placed): PlacedHead | undefined {
    return among.find((each) => each.id === id && each.head === head);
  }

  private record({ id, head }: HeadToLand, commit: string): void {
    this.placed = [...this.placed, { id, head, commit }];
  }

  private async landedBefore({ head, candidates, restsOn }: MemberWork): Promise<PlacedHead[]> {
    const { location, base } = this;
    const landed = await filterAsync(candidates, ({ commit }) => holds(location, base, commit));
    for (const earlier of restsOn) {
      const isOnBase = landed.some(({ id }) => id === earlier.id) || (await holds(location, base, earlier.held));
      if (!isOnBase && (await holds(location, head, earlier.held))) landed.push(await this.findRewritten(earlier));
    }
    return landed;
  }

  /** The base has lost the commit that landed this work. A rebase leaves its change there, and a reset does not. */
  private async findRewritten(earlier: MergedWork): Promise<PlacedHead> {
    const progress = await readProgress(earlier.forkPoint, this.base, this.inRepository);
    const commit = await findLanding(earlier, progress, this.inRepository);
    if (commit === null)
      throw new RevertedWork(
        `It holds the work of ${earlier.id}, which was merged and has since been dropped from the base branch. Merging would bring that back. Put it back yourself and resume the run, or rerun the task without it.`,
      );
    return { id: earlier.id, head: earlier.head, commit };
  }

  /** The commit that has put the change on the base without a record here: by hand, or after a backup was taken. */
  private async foundOnBase({ id, base, head }: HeadToLand, { forkPoint }: MemberWork): Promise<string | null> {
    if (this.base === forkPoint) return null;
    const progress = await readProgress(forkPoint, this.base, this.inRepository);
    const commit = await findLanding({ forkPoint, base, head }, progress, this.inRepository);
    if (commit === null && progress.commits.has(head))
      throw new RevertedWork(
        `The commits of ${id} were merged before, and their change was taken back, so git would not bring it in again. Revert that revert and resume the run, or rerun the task.`,
      );
    return commit;
  }

  private async place(run: HeadToLand, member: MemberWork): Promise<string[] | null> {
    if (this.find(run)) return null;
    const landed = await this.landedBefore(member);
    const earlier = this.find(run, landed)?.commit ?? (await this.foundOnBase(run, member));
    const isRelated = member.carries.length > 0 || this.placed.some(({ id }) => id === member.id);
    if (!earlier) {
      const conflicts = await this.merge(run, [...landed, ...(isRelated ? this.placed : [])], member.strategy);
      if (conflicts) return conflicts;
    }
    this.record(run, earlier ?? this.tip);
    return null;
  }

  /**
   * Git does not know that a squashed head has landed, and would set a later head of the same stack against it. This
   * gives a commit with the files of `tip` that has those heads as parents too, or `tip` if there are none.
   */
  private async withSquashed(tip: string, head: string, landed: PlacedHead[]): Promise<string> {
    const { location, inRepository } = this;
    const squashed = await filterAsync(
      landed,
      async (each) => !(await holds(location, tip, each.head)) && !(await holds(location, head, each.commit)),
    );
    if (squashed.length === 0) return tip;
    const parents = [...new Set([tip, ...squashed.map((each) => each.head)])].flatMap((parent) => ['-p', parent]);
    return git(['commit-tree', '--no-gpg-sign', ...parents, `${tip}^{tree}`], {
      ...inRepository,
      input: 'Merge work that has landed as squashed commits\n',
      config: fallbackIdentity(await readConfig(inRepository)),
    });
  }

  /** A head that holds the tip only through a merge would turn the base's own commits into second parents. */
  private async continuesTip(head: string): Promise<boolean> {
    const listed = await git(['rev-list', '--first-parent', '--parents', head, `^${this.tip}`], this.inRepository);
    return listed.split('\n').at(-1)?.split(' ')[1] === this.tip;
  }

  private async merge(
    run: HeadToLand,
    landed: PlacedHead[],
    strategy: MemberWork['strategy'],
  ): Promise<string[] | null> {
    const onto = await this.withSquashed(this.tip, run.head, landed);
    if (await isAncestor(run.head, onto, this.inRepository)) return null;
    if (strategy === 'merge' && (await this.continuesTip(run.head))) {
      this.tip = run.head;
      return null;
    }
    const { step, checkout, tip } = this;
    if (!checkout) return [];
    const { worktree } = checkout.files;
    if (this.checkedOut !== onto) await checkout.checkOut(onto);
    this.checkedOut = null;
    const conflicts = await beginMerge(worktree, run.head);
    if (conflicts.length > 0) return conflicts;

    if (onto !== tip) await worktree.git(['update-ref', '--no-deref', 'HEAD', tip]);
    // A change that is on the base already, however it got there, adds no commit.
    const isEmpty = await worktree.gitSucceeds(['diff-index', '--cached', '--quiet', '--ignore-submodules=none', tip]);
    if (isEmpty || strategy === 'squash') await worktree.git(['merge', '--quit']);
    if (!isEmpty) {
      const before = [tip, ...landed.map(({ head }) => head)];
      const message =
        strategy === 'squash' ? await withCredits(run.message, run.head, before, this.inRepository) : run.message;
      await writeCommit(worktree, message, { ...mergeCommitOptions(step, tip), signOff: run.signOff });
    }
    // A cancelled step does not wait for a signature.
    step.signal.throwIfAborted();
    this.tip = await worktree.git(['rev-parse', 'HEAD']);
    this.checkedOut = this.tip;
    return null;
  }
}
