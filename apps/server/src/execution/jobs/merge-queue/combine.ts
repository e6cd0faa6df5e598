import type { CheckResult } from '@countersign/shared';
import { clip, describeRefusedHosts, plural, shortHash } from '@countersign/shared/wording';
import type { CombineWork, MemberWork } from '../../../core/model/jobs.ts';
import type { CombineResult } from '../../../core/model/results.ts';
import { GitError, git } from '../../../workspace/git.ts';
import { repositories } from '../../../workspace/history/git-repositories.ts';
import { SetupFailure } from '../../../workspace/setup/setup-failure.ts';
import type { WorktreeLocation } from '../../../workspace/worktree.ts';
import { type LentCheckout, withCleanCheckout } from '../../checkouts/lent-checkout.ts';
import { runChecks } from '../checks/checks.ts';
import type { JobContext } from '../context.ts';
import { prePush } from '../hooks/pre-push.ts';
import type { JobOutcome, RunningStep } from '../step.ts';
import { checkUnpushed, holds, readBase, tipToBuildOn, UnusableBase, type Upstream } from './base-branch.ts';
import { Combination, RevertedWork } from './combination.ts';

type Combined = JobOutcome<CombineResult>;

const idsOf = (members: MemberWork[]): string[] => members.map(({ id }) => id);

function refused(members: string[], message: string, checks: CheckResult[] = []): Combined {
  return { kind: 'combine', status: 'refused', members, message, checks };
}

function passed({ members, base, tip, placed }: Combination, checks: CheckResult[]): Combined {
  const message = `${shortHash(tip)} may land, with ${plural(members.length, 'run')}.`;
  return { kind: 'combine', status: 'passed', members: idsOf(members), from: base, to: tip, placed, checks, message };
}

/** Adds the members after the first. One that is left out is tried again when it is first itself. */
async function addOthers(
  step: RunningStep,
  location: WorktreeLocation,
  combination: Combination,
  { members }: CombineWork,
): Promise<void> {
  const leftOut: string[] = [];
  for (const member of members.slice(1)) {
    const mayJoin =
      !member.yieldsTo.some((id) => leftOut.includes(id)) &&
      (await holds(location, combination.base, member.forkPoint));
    if (!mayJoin || (await combination.add(member))) leftOut.push(member.id);
  }
  step.transcript.add('notice', `Merged ${idsOf(combination.members).join(', ')} onto ${shortHash(combination.base)}.`);
  if (leftOut.length > 0) step.transcript.add('notice', `Left for a later group: ${leftOut.join(', ')}.`);
}

/** The combination's tree, and the commands that it has yet to pass: none if a member passed them with the same files. */
async function checksDue(
  { repo, env }: WorktreeLocation,
  { members, base, tip }: Combination,
): Promise<{ tree: string; commands: string[] }> {
  const commits = [tip, ...members.map(({ head }) => head)].map((commit) => `${commit}^{tree}`);
  const [tree = '', ...trees] = (await git(['rev-parse', ...commits], { cwd: repo, env })).split('\n');
  const commands = [...new Set(members.flatMap((member) => member.commands))];
  const isChecked = members.some(
    (member, place) => trees[place] === tree && commands.every((command) => member.commands.includes(command)),
  );
  return { tree, commands: isChecked || tip === base ? [] : commands };
}

async function mergeAndCheck(
  step: RunningStep,
  { location }: JobContext,
  checkout: LentCheckout,
  work: CombineWork,
  base: string,
): Promise<Combined> {
  const [first] = work.members;
  const combination = new Combination(step, location, base, checkout);
  const setback = async (status: 'conflict' | 'checks_failed', message: string, checks: CheckResult[]) => {
    const members = status === 'conflict' ? [first.id] : idsOf(combination.members);
    const follow = { tip: base, commit: await combination.baseFor(first) };
    return { kind: 'combine', status, members, message, checks, follow } as const;
  };
  const conflicts = await combination.add(first);
  if (conflicts)
    return setback('conflict', `It conflicts with ${work.into} in ${clip(conflicts.join(', '), 500)}.`, []);
  await addOthers(step, location, combination, work);

  const { tree, commands } = await checksDue(location, combination);
  if (commands.length === 0) return passed(combination, []);
  const known = work.failedTrees.find((failed) => failed.tree === tree);
  const rerunFailures = work.rerunFailures || combination.members.length === 1;
  const checks = known
    ? [known.check]
    : await runChecks(step, checkout, { commit: combination.tip, commands, rerunFailures });
  step.signal.throwIfAborted();
  const last = checks.at(-1);
  if (!last || last.status === 'passed') return passed(combination, checks);
  if (last.status === 'error') {
    const why = last.refusedHosts
      ? `failed on the merge commit. ${describeRefusedHosts(last.refusedHosts)}`
      : 'could not start on the merge commit.';
    return refused(idsOf(combination.members), `"${last.command}" ${why}`, checks);
  }
  const failed = await setback('checks_failed', `"${last.command}" fails once merged with ${work.into}.`, checks);
  // Setup has no second try, and may have failed for want of a network, which says nothing about the tree.
  return commands.includes(last.command) ? { ...failed, failedTree: tree } : failed;
}

async function build(step: RunningStep, context: JobContext, work: CombineWork, base: string): Promise<Combined> {
  // A single run that fast-forwards the base has passed as it is, and needs no checkout.
  const direct = new Combination(step, context.location, base, null);
  if (work.members.length === 1 && !(await direct.add(work.members[0]))) return passed(direct, []);
  return withCleanCheckout(step, context, (checkout) => mergeAndCheck(step, context, checkout, work, base));
}

/** The push itself skips the hook, which may call an agent's code, so it runs here, confined. */
async function afterPrePushHook(
  step: RunningStep,
  context: JobContext,
  into: string,
  { remote, branch, tip }: Upstream,
  combined: Combined,
): Promise<Combined> {
  if (combined.status !== 'passed' || combined.to === tip) return combined;
  const target = { name: remote.name, url: await remote.pushUrl() };
  const work = { kind: 'pre_push', head: combined.to, remote: target, remoteTip: tip } as const;
  const hook = await prePush(step, context, work, { local: into, remote: branch });
  const checks = [...combined.checks, ...hook.checks];
  if (hook.status === 'passed' || hook.status === 'skipped')
    return { ...combined, checks, skippedHooks: hook.skippedHooks };
  const words = clip(hook.checks.at(-1)?.output.trim() ?? '', 1000);
  return refused(
    combined.members,
    `The repository's pre-push hook refuses ${into}, so nothing was pushed. ${words}`,
    checks,
  );
}

/** The server watches the local branch, so only this fetch shows a revert that someone has pushed. */
async function checkPushedReverts(
  { repo }: WorktreeLocation,
  { members }: CombineWork,
  local: string,
  { name, tip }: Upstream,
): Promise<void> {
  if (tip === null || tip === local) return;
  const upstream = repositories.branchAt(repo, tip);
  for (const { needs } of members)
    for (const { landedAs, ...change } of needs) {
      const { takenBack } = await upstream.fateOf({ ...change, fate: { landedAs, takenBack: null } }, local);
      const revert = takenBack?.revertedBy;
      // A run that comes after both a change and the run that undid it was built for the base as it is.
      if (revert && !needs.some((other) => other.landedAs === revert))
        throw new RevertedWork(
          `It holds the work of ${change.id}, which ${shortHash(revert)} has reverted on ${name}. Put that work back and resume the run, or rerun the task without it.`,
        );
    }
}

async function attempt(step: RunningStep, context: JobContext, work: CombineWork): Promise<Combined> {
  const { location } = context;
  const { into } = work;
  const [first] = work.members;
  const branch = await readBase(step, location, work);
  const base = await tipToBuildOn(location, branch);
  if (base === null)
    throw new UnusableBase(
      `${into} and ${branch.upstream?.name} each have commits that the other lacks. Pull, then resume the run.`,
    );
  if (!(await holds(location, base, first.forkPoint)))
    throw new UnusableBase(
      `${into} was rewritten since the run began, and merging would bring back the commits that it dropped. Rerun the task, or pick its commits by hand.`,
    );
  if (branch.upstream) await checkUnpushed(step, base, branch.upstream);
  if (branch.upstream?.tip === base) await checkPushedReverts(location, work, branch.local, branch.upstream);
  const landing = { ...context, landsOn: base };
  const combined = await build(step, landing, work, base);
  return branch.upstream ? afterPrePushHook(step, landing, into, branch.upstream, combined) : combined;
}

export async function combine(step: RunningStep, context: JobContext, work: CombineWork): Promise<Combined> {
  const combined = await attempt(step, context, work).catch((error) => {
    if (step.signal.aborted) throw error;
    if (error instanceof UnusableBase) return refused([work.members[0].id], error.message);
    // Any member may be the cause, which halving finds.
    if (error instanceof GitError || error instanceof SetupFailure || error instanceof RevertedWork)
      return refused(idsOf(work.members), error.message);
    throw error;
  });
  step.transcript.add('notice', combined.message);
  return combined;
}
