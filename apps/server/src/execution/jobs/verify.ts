import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import type { CheckResult } from '@countersign/shared';
import type { VerifyWork } from '../../core/model/jobs.ts';
import { VerifyResult } from '../../core/model/results.ts';
import { Locks } from '../../workspace/locks.ts';
import { discardLeftovers } from '../../workspace/restore.ts';
import { readJson, writeAtomically } from '../step-files.ts';
import { builtInChecks } from './built-in-checks.ts';
import type { JobContext } from './context.ts';
import { isSetupStale, readyWorktree, runSetup } from './setup.ts';
import { runShell } from './shell.ts';
import type { JobOutcome, RunningStep } from './step.ts';

type Verification = JobOutcome<VerifyResult>;

/** Checks of one repository run side by side, except for the second try of one that failed. */
const checkLocks = new Locks();
const baseCheckLocks = new Locks();
/** Ports given to running checks. A check may not have bound its port yet, so the system could offer it again. */
const portsInUse = new Set<number>();

async function freePort(): Promise<number> {
  for (;;) {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    server.close();
    if (!portsInUse.has(port)) return port;
  }
}

async function runCheck(step: RunningStep, context: JobContext, command: string, rerun: boolean): Promise<CheckResult> {
  const run = async (): Promise<CheckResult> => {
    const port = await freePort();
    portsInUse.add(port);
    return runShell(step, context, command, { env: { COUNTERSIGN_PORT: String(port) } }).finally(() =>
      portsInUse.delete(port),
    );
  };
  const first = await checkLocks.shared(context.location.commonDir, run, step.signal);
  if (first.status !== 'failed' || !rerun) return first;

  step.transcript.add('notice', 'It failed. It runs once more, while no other check of this repository does.');
  const second = await checkLocks.exclusive(context.location.commonDir, run, step.signal);
  // A flaky check keeps the output of its failure, which is the part worth reading.
  return second.status === 'passed' ? { ...second, flaky: true, output: first.output } : second;
}

/** Runs the checks in order, and stops at the first that does not pass. */
export async function runChecks(
  step: RunningStep,
  context: JobContext,
  commands: string[],
  rerun: boolean,
): Promise<CheckResult[]> {
  const checks: CheckResult[] = [];
  for (const command of commands) {
    checks.push(await runCheck(step, context, command, rerun));
    if (checks.at(-1)?.status !== 'passed') break;
  }
  return checks;
}

export async function verify(step: RunningStep, context: JobContext, work: VerifyWork): Promise<Verification> {
  const worktree = await readyWorktree(step, context, work.head);
  if (!(await worktree.isCleanAt(work.head))) return { kind: 'verify', status: 'unsettled', checks: [] };

  const checks: CheckResult[] = [];
  for (const run of builtInChecks(worktree, work, step.job.workplace.base)) {
    const check = await run();
    checks.push(check);
    if (check.status === 'passed') continue;
    step.transcript.add('output', check.output);
    return { kind: 'verify', status: 'failed', checks };
  }
  if (work.commands.length === 0) return { kind: 'verify', status: 'skipped', checks };

  step.saveProgress({ restore: { to: work.head, after: 'check' } });
  try {
    const failedSetup = (await isSetupStale(step, worktree, work.head)) && (await runSetup(step, context, worktree));
    checks.push(...(failedSetup ? [failedSetup] : await runChecks(step, context, work.commands, work.rerunFailures)));
  } finally {
    await discardLeftovers(worktree, work.head);
  }
  return { kind: 'verify', status: checks.at(-1)?.status ?? 'skipped', checks };
}

/** Runs the checks on the base commit. Unless `fresh`, reuses the result of another run with the same inputs. */
export function checkBase(
  step: RunningStep,
  context: JobContext,
  commands: string[],
  fresh: boolean,
): Promise<Verification> {
  const { repo, base, setup, copy, env } = step.job.workplace;
  const inputs = [repo, base, commands, setup, copy, Object.entries(env).sort(), context.isConfined];
  const name = createHash('sha256').update(JSON.stringify(inputs)).digest('hex');
  const file = join(step.home.runner, 'base-checks', `${name}.json`);

  const checkOrReuse = async (): Promise<Verification> => {
    const known = fresh ? undefined : VerifyResult.safeParse(readJson(file)).data;
    if (known) {
      step.transcript.add('notice', `These checks have already been run on ${base}, and ${known.status}.`);
      return known;
    }
    const work = {
      head: base,
      commands,
      rerunFailures: true,
      outputs: [],
      protect: [],
      keepTests: null,
      markersAsIn: [],
    };
    const result = await verify(step, context, { kind: 'verify', ...work });
    // Any other status is a problem of this machine and says nothing about the commit, so it is not kept.
    if (result.status === 'passed' || result.status === 'failed') {
      mkdirSync(dirname(file), { recursive: true });
      writeAtomically(file, { ...result, durationMs: step.elapsedMs });
    }
    return result;
  };
  return baseCheckLocks.exclusive(name, checkOrReuse, step.signal);
}
