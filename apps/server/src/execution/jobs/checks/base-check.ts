// Runs the checks on a run's base, once for all the runs that start from it.

import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { VerifyResult } from '../../../core/model/results.ts';
import { sha256 } from '../../../hash.ts';
import { readJson, writeAtomically } from '../../../workspace/files/json-file.ts';
import { pinnedPath, sourcesKey } from '../../checkouts/inputs.ts';
import { withCleanCheckout } from '../../checkouts/lent-checkout.ts';
import { readTranscript } from '../../step-files.ts';
import type { JobContext } from '../context.ts';
import type { RunningStep } from '../step.ts';
import { Turns } from '../turns.ts';
import { runChecks, type Verification, verificationOf } from './checks.ts';

const baseCheckTurns = new Turns();

const COPIED_ENTRIES = 5000;

const SavedBaseCheck = VerifyResult.extend({ ranIn: z.object({ runId: z.string(), stepId: z.string() }).optional() });
type SavedBaseCheck = z.infer<typeof SavedBaseCheck>;

/** Copies the transcript of the step that ran the checks. Once that is gone, the excerpt of each output is what is left. */
async function repeatOutput(step: RunningStep, { ranIn, checks }: SavedBaseCheck): Promise<void> {
  let copied = 0;
  while (ranIn) {
    const { entries } = await readTranscript(step.home, ranIn, copied, COPIED_ENTRIES);
    if (entries.length === 0) break;
    for (const { kind, text } of entries) step.transcript.add(kind, text);
    copied += entries.length;
  }
  if (copied > 0) return;
  for (const { command, output } of checks) {
    step.transcript.add('notice', `$ ${command}`);
    step.transcript.add('output', output);
  }
}

/**
 * Runs the checks on the base commit. Unless `fresh`, reuses the result of another run with the same inputs: any pass,
 * but only a failure that it has waited for, since an earlier one may have come from an outage that is over.
 */
export async function checkBase(
  step: RunningStep,
  context: JobContext,
  commands: string[],
  fresh: boolean,
): Promise<Verification> {
  const { base, commandTimeoutMs } = step.job.workplace;
  const { network } = step.launch.surroundings;
  const inputs = [base, commands, commandTimeoutMs, network, pinnedPath(step), await sourcesKey(step, context)];
  const name = sha256(JSON.stringify(inputs));
  const file = join(step.home.runner, 'base-checks', `${name}.json`);

  const readSaved = (): SavedBaseCheck | undefined =>
    fresh ? undefined : SavedBaseCheck.safeParse(readJson(file)).data;
  const earlier = readSaved();

  const checkOrReuse = async (): Promise<Verification> => {
    const known = earlier?.status === 'passed' ? earlier : readSaved();
    if (known && (known.status === 'passed' || !isDeepStrictEqual(known, earlier))) {
      step.transcript.add('notice', `These checks have already been run on ${base}, and ${known.status}.`);
      await repeatOutput(step, known);
      return verificationOf(known.checks);
    }
    const pass = { commit: base, commands, rerunFailures: true, grants: { fillsCaches: true } };
    const result = verificationOf(
      await withCleanCheckout(step, context, (checkout) => runChecks(step, checkout, pass)),
    );
    // Any other status is a problem of this machine and says nothing about the commit, so it is not kept.
    if (result.status === 'passed' || result.status === 'failed') {
      mkdirSync(dirname(file), { recursive: true });
      writeAtomically(file, { ...result, durationMs: step.elapsedMs, ranIn: step.job.key });
    }
    return result;
  };
  if (earlier?.status === 'passed') return checkOrReuse();
  return baseCheckTurns.take(step, name, { what: 'the base check', aloneMs: Infinity }, checkOrReuse);
}
