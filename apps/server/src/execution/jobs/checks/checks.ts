// One pass of the check commands over a commit, in a clean checkout.

import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { CheckResult } from '@countersign/shared';
import { LRUCache } from 'lru-cache';
import type { VerifyResult } from '../../../core/model/results.ts';
import type { LentCheckout } from '../../checkouts/lent-checkout.ts';
import type { Grants } from '../../sandbox/confinement.ts';
import { describeLeftOut } from '../../search-paths.ts';
import { commandVariables, runShell } from '../shell.ts';
import type { JobOutcome, RunningStep } from '../step.ts';
import { PATIENCE_MS, Turns } from '../turns.ts';

export interface CheckPass {
  commit: string;
  commands: string[];
  /** Whether a command that fails gets a second try. One that times out never does. */
  rerunFailures: boolean;
  grants?: Grants;
}

/** Checks of one repository run side by side, except for the second try of one that failed. */
const checkTurns = new Turns();
/** How long each check took when it last passed, by repository and command. */
const passingMs = new LRUCache<string, number>({ max: 1000 });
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

export interface TryOptions {
  timeoutMs?: number;
  /** Makes this a second try, which runs alone, but keeps others waiting only for as long as it should need. */
  firstTryMs?: number;
  grants?: Grants;
}

const allowanceFor = (ms: number): number => Math.max(PATIENCE_MS, 3 * ms);

export function tryCheck(
  step: RunningStep,
  { context }: LentCheckout,
  command: string,
  { timeoutMs, firstTryMs, grants }: TryOptions = {},
): Promise<CheckResult> {
  const { commonDir } = context.location;
  const name = `${commonDir}\0${command}`;
  const run = async (): Promise<CheckResult> => {
    const port = await freePort();
    portsInUse.add(port);
    const env = { COUNTERSIGN_PORT: String(port) };
    const check = await runShell(step, context, command, { env, timeoutMs, grants }).finally(() =>
      portsInUse.delete(port),
    );
    if (check.status === 'passed') passingMs.set(name, check.durationMs);
    return check;
  };
  const expectedMs = Math.max(passingMs.get(name) ?? -1, firstTryMs ?? -1);
  const request = {
    what: firstTryMs === undefined ? 'a check' : 'the second try of a check',
    aloneMs: firstTryMs === undefined ? 0 : allowanceFor(firstTryMs),
    overdueAfterMs: expectedMs < 0 ? undefined : allowanceFor(expectedMs),
  };
  return checkTurns.take(step, commonDir, request, run);
}

/** Sets the checkout up afresh, and makes the output of the `earlier` checks again. False if any of that fails. */
async function startOver(
  step: RunningStep,
  checkout: LentCheckout,
  { commit, grants }: CheckPass,
  earlier: string[],
): Promise<boolean> {
  if (await checkout.setUp(commit)) return false;
  for (const command of earlier) {
    if ((await tryCheck(step, checkout, command, { grants })).status !== 'passed') return false;
    await checkout.files.putBackTracked();
  }
  return true;
}

/** The second try sees just what the first saw, so a check that mends what it complains of fails both. */
async function runCheck(
  step: RunningStep,
  checkout: LentCheckout,
  pass: CheckPass,
  command: string,
  earlier: string[],
): Promise<CheckResult> {
  const { rerunFailures, grants } = pass;
  if (earlier.length > 0) await checkout.files.putBackTracked();
  const before = rerunFailures && earlier.length > 0 ? await checkout.files.untracked() : null;
  const first = await tryCheck(step, checkout, command, { grants });
  if (first.status !== 'failed' || first.cutShort || !rerunFailures) return first;

  step.transcript.add('notice', 'It failed. It runs once more, while no other check of this repository does.');
  const isUndone =
    (before && (await checkout.files.returnTo(before))) || (await startOver(step, checkout, pass, earlier));
  if (!isUndone) return first;
  const second = await tryCheck(step, checkout, command, { firstTryMs: first.durationMs, grants });
  // A flaky check keeps the output of its failure, which is the part worth reading.
  return second.status === 'passed' ? { ...second, flaky: true, output: first.output } : second;
}

/** Adds to a check's output, and to the transcript, something that may explain its failure. */
export function withNote(step: RunningStep, check: CheckResult, note: string): CheckResult {
  step.transcript.add('notice', note);
  return { ...check, output: `${check.output}\n\n${note}`.trimStart() };
}

/** Runs setup and the checks in order, and stops at the first that does not pass. */
export async function runChecks(step: RunningStep, checkout: LentCheckout, pass: CheckPass): Promise<CheckResult[]> {
  const passed: CheckResult[] = [];
  let failed = await checkout.setUp(pass.commit);
  for (const [index, command] of pass.commands.entries()) {
    if (failed) break;
    const check = await runCheck(step, checkout, pass, command, pass.commands.slice(0, index));
    if (check.status === 'passed') passed.push(check);
    else failed = check;
  }
  if (!failed) return passed;
  const { leftOut } = commandVariables(step, checkout.context);
  return [...passed, leftOut.length > 0 ? withNote(step, failed, describeLeftOut(leftOut)) : failed];
}

export type Verification = JobOutcome<VerifyResult>;

export const verificationOf = (checks: CheckResult[]): Verification => ({
  kind: 'verify',
  status: checks.at(-1)?.status ?? 'skipped',
  checks,
});
