// Whoever submits a list is about to leave. If setup or the checks fail on the base, every run would ask all night.
import type { Reason, Run, SubmittedRun } from '@countersign/shared';
import { shellWord } from '@countersign/shared/wording';
import type { Cli } from './context.ts';
import { watch } from './live.ts';
import { styled } from './terminal.ts';
import { printOutcome } from './text/run.ts';

const ABOUT_COMMANDS: (Reason | null)[] = ['setup_failed', 'base_failing', 'verify_error'];

const isPreparing = ({ state, steps }: Run): boolean => state === 'running' && steps.length === 0;

/** Stays until the first of the new runs calls an agent or asks, and says which. It waits for no slot. */
export async function reportFirstStart(cli: Cli, runs: SubmittedRun[]): Promise<void> {
  const first = runs.find((run) => !run.alreadyInBatch && isPreparing(run));
  if (!first) return;
  const { id, batch } = first;
  cli.err.line('Waiting to see that setup and the checks pass on the base. Ctrl-C leaves the runs as they are.');
  const run = await watch<Run>(cli, {
    runId: id,
    afterSeq: 0,
    onEvents: () => true,
    check: (api) => api.runs.get.query({ id }).then((now) => (isPreparing(now) ? undefined : now)),
  });
  for (const warning of run.warnings) if (!first.warnings.includes(warning)) cli.warn(warning);
  if (run.steps.length > 0) return cli.err.line('The first agent is at work.');
  printOutcome(cli.err, run);
  if (run.state !== 'needs_operator' || runs.length === 1) return;
  cli.err.line(styled('yellow', 'The other runs will probably ask the same.'));
  if (batch === null || !ABOUT_COMMANDS.includes(run.reason)) return;
  cli.err.line(
    'To change the commands, edit setup, verify and test in countersign.yaml, which "countersign init" writes.',
  );
  cli.err.line(`Then run: countersign reconfigure --batch ${shellWord(batch)}`);
}
