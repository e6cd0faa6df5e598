import type { PushedBranch, RunSettings } from '@countersign/shared';
import { shortHash } from '@countersign/shared/wording';
import type { PushRemote } from '../../core/model/jobs.ts';
import { Refusal } from '../../core/model/refusal.ts';
import type { StepResult } from '../../core/model/results.ts';
import type { RunRecord } from '../../core/model/run.ts';
import type { Step } from '../../core/model/steps.ts';
import { type GitRemote, remoteForBranches, upstreamOf } from '../../forge/remote.ts';
import type { KnownSecrets } from '../../workspace/commits/guard.ts';
import { scanHistory } from '../../workspace/commits/history-scan.ts';

type Place = Pick<RunRecord, 'repo' | 'baseRef'>;

/** The run's own commits have been scanned, but the push also takes along those of its base that the remote lacks. */
async function checkUnpushedBase(
  remote: GitRemote,
  { merge, baseRef }: RunRecord,
  secrets: KnownSecrets,
): Promise<void> {
  const shared = await remote.lastSharedWith(merge.forkPoint, baseRef);
  const [finding] = shared ? await scanHistory(remote.local, merge.forkPoint, shared, secrets) : [];
  if (finding)
    throw new Error(
      `The branch would take along commits of ${baseRef ?? 'its base'} that ${remote.name} lacks. ${finding.text} Push those commits yourself, or rebase the branch off them in its worktree.`,
    );
}

async function pushBranch(
  remote: GitRemote,
  run: RunRecord,
  head: string,
  secrets: KnownSecrets,
): Promise<PushedBranch> {
  await checkUnpushedBase(remote, run, secrets);
  await remote.uploadLfsObjects(head, run.baseRef);
  const outcome = await remote.push(head, run.branch);
  if (outcome.pushed) {
    const { link } = outcome;
    return { remote: remote.name, head, link: link && secrets.scrub(link) === link ? link : null };
  }
  const tip = await remote.fetch(run.branch);
  const theirs = tip === null ? 'a commit' : `the commit ${shortHash(tip)}`;
  throw new Error(
    `${run.branch} on ${remote.name} has ${theirs}, which the head lacks, and is never overwritten. Merge that commit in the run's worktree, or delete the branch on ${remote.name}.`,
  );
}

/** The steps of `deliver: push`. They run in the server, with the user's keys, and after a restart are run again. */
export class BranchPushes {
  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly secretsOf: (run: RunRecord) => Promise<KnownSecrets>,
  ) {}

  /** Throws if the repository has none to push to. */
  async remoteOf({ repo, baseRef }: Place): Promise<PushRemote> {
    const remote = await remoteForBranches(repo, baseRef, this.env);
    return { name: remote.name, url: await remote.pushUrl() };
  }

  /** Refuses a run whose settings ask for a push that has nowhere to go. */
  async checkTarget({ repo, baseRef }: Place, { deliver, merge }: RunSettings): Promise<void> {
    const pushesBase = merge.push && deliver !== 'pull_request';
    try {
      if (deliver === 'push' || pushesBase) await remoteForBranches(repo, baseRef, this.env);
      if (pushesBase && baseRef !== null) await upstreamOf(repo, baseRef, this.env);
    } catch (error) {
      throw new Refusal('invalid', (error as Error).message);
    }
  }

  /** Throws once `signal` has ended the push. */
  async perform(run: RunRecord, { head }: Step, signal: AbortSignal): Promise<StepResult> {
    const start = performance.now();
    const known = await this.secretsOf(run);
    try {
      signal.throwIfAborted();
      const pushed = await pushBranch(
        await remoteForBranches(run.repo, run.baseRef, this.env, signal),
        run,
        head,
        known,
      );
      return { kind: 'push', durationMs: performance.now() - start, pushed, failure: null };
    } catch (error) {
      signal.throwIfAborted();
      const failure = known.scrub((error as Error).message);
      return { kind: 'push', durationMs: performance.now() - start, pushed: null, failure };
    }
  }
}
