// Runs the probes of a head, each on a commit of its own in a clean checkout.
import { join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import type { PassedCheck, ProveWork } from '../../../core/model/jobs.ts';
import type { ProveResult } from '../../../core/model/results.ts';
import { commitWith } from '../../../workspace/commit-files.ts';
import { type LentCheckout, withCleanCheckout } from '../../checkouts/lent-checkout.ts';
import { planExperiments } from '../../proof/experiments.ts';
import { ProbeTime } from '../../proof/probe-time.ts';
import { type ProbeOutcome, Probes, type Try } from '../../proof/probes.ts';
import { HEAD } from '../../proof/variant.ts';
import type { JobContext } from '../context.ts';
import type { JobOutcome, RunningStep } from '../step.ts';
import { tryCheck } from './checks.ts';

const NOT_RUN: ProbeOutcome = { is: 'not_run', output: '' };

/** The checks that are, or are part of, the test command. Empty unless they make up all of it. */
function testsAmong(checks: PassedCheck[], test: string): PassedCheck[] {
  const found = (command: string): PassedCheck | undefined => checks.find((check) => check.command === command);
  const parts = (found(test) ? [test] : test.split(' && ')).map(found);
  return parts.every((part) => part !== undefined) ? parts : [];
}

const durationOf = (checks: PassedCheck[]): number => checks.reduce((sum, { durationMs }) => sum + durationMs, 0);
const limitOf = ({ job }: RunningStep, ms: number): number =>
  Math.min(job.workplace.commandTimeoutMs, Math.max(1, Math.ceil(ms / 1000)) * 1000);

/** Runs the test command on one tree after another. Nothing that one try leaves is there for the next. */
class TestRunner {
  private readonly time: ProbeTime;
  /** The checks that come before the tests. One of them may build what the tests load. */
  private readonly earlier: string[];
  private needsEarlier: boolean | undefined;

  constructor(
    private readonly step: RunningStep,
    private readonly checkout: LentCheckout,
    private readonly work: ProveWork,
  ) {
    const tests = testsAmong(work.headChecks, work.command);
    const first = work.headChecks.findIndex((check) => tests.includes(check));
    this.earlier = work.headChecks.slice(0, first < 0 ? undefined : first).map(({ command }) => command);
    const testMs = Math.max(durationOf(tests), durationOf(testsAmong(work.baseChecks, work.command)));
    this.time = new ProbeTime(work.timeMs, (step.limits.timeMs ?? Infinity) / 2, tests.length > 0 ? testMs : null);
  }

  async run(attempt: Try): Promise<ProbeOutcome> {
    if (this.needsEarlier === undefined && this.earlier.length > 0) {
      const title = 'The commit under its own tests, without the other checks';
      const alone = await this.runOnce({ variant: HEAD, title, purpose: 'tests' });
      this.needsEarlier = alone.is !== 'passed' && alone.is !== 'not_run';
      if (attempt.variant.size === 0 && !this.needsEarlier) return alone;
    }
    return this.runOnce(attempt);
  }

  private async runOnce({ variant, title, purpose, firstTryMs }: Try): Promise<ProbeOutcome> {
    const { step, checkout, time } = this;
    if (!time.allowsTry(purpose)) return NOT_RUN;
    step.transcript.add('notice', `${title}:`);
    const began = step.elapsedMs;
    const failed = await this.setUp(variant);
    time.spentOnSetup(step.elapsedMs - began);
    if (failed) return { is: 'setup_failed', output: failed.output };
    if (time.leftMs <= 0) return NOT_RUN;

    const timeoutMs = limitOf(step, time.limitFor(purpose));
    const check = await tryCheck(step, checkout, this.work.command, { timeoutMs, firstTryMs });
    const timedOut = check.exitCode === null;
    time.spentOnTests(check.durationMs, !timedOut);
    if (timedOut) return { is: 'timed_out', output: check.output };
    if (check.status !== 'passed' && check.refusedHosts) return { is: 'refused_host', output: check.output };
    step.transcript.add('notice', check.status === 'passed' ? 'The tests pass.' : 'The tests fail.');
    return {
      is: check.status === 'skipped' ? 'passed' : check.status,
      output: check.output,
      durationMs: check.durationMs,
    };
  }

  /** Returns the command that leaves the tree unfit for the tests, if any. */
  private async setUp(variant: Try['variant']): Promise<CheckResult | null> {
    const { step, checkout, work } = this;
    const index = join(step.folder, 'probe-index');
    const commit = variant.size > 0 ? await commitWith(checkout.files.worktree, work.head, variant, index) : work.head;
    const failed = await checkout.setUp(commit);
    if (failed) return failed;
    // Whether a linter likes this tree is beside the point, and a build that fails shows in the tests.
    for (const command of this.needsEarlier ? this.earlier : []) {
      const check = await tryCheck(step, checkout, command, { timeoutMs: limitOf(step, this.time.leftMs) });
      if (check.exitCode === null) return check;
      await checkout.files.putBackTracked();
    }
    return null;
  }
}

export function prove(step: RunningStep, context: JobContext, work: ProveWork): Promise<JobOutcome<ProveResult>> {
  return withCleanCheckout(step, context, async (checkout) => {
    const runner = new TestRunner(step, checkout, work);
    const subject = { ...work, base: step.job.workplace.base, signal: step.signal };
    const experiments = await planExperiments(checkout.files.worktree, subject);
    const passing = [
      ...(testsAmong(work.headChecks, work.command).length > 0 ? [HEAD] : []),
      ...(testsAmong(work.baseChecks, work.command).length > 0 ? [experiments.base] : []),
    ];
    const findings = await new Probes(experiments, passing, (attempt) => runner.run(attempt)).findings();
    for (const note of findings.notes) step.transcript.add('notice', note);
    return { kind: 'prove', proof: { ...findings, head: work.head, stepId: step.job.key.stepId } };
  });
}
