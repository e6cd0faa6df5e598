import { writeFileSync } from 'node:fs';
import type { AgentWork, CommitOrder } from '../../core/model/jobs.ts';
import type { AgentResult, CommitResult } from '../../core/model/results.ts';
import { noteWriterStart } from '../../workspace/agent-commits.ts';
import { resumeMerge } from '../../workspace/merging.ts';
import { takeOverWorktree } from '../../workspace/outside-changes.ts';
import { stepFile } from '../step-files.ts';
import { AgentProcess, type AgentProcessResult } from './call.ts';
import type { JobContext } from './context.ts';
import { commit } from './git-jobs.ts';
import { asReader } from './readers.ts';
import { readyWorktree } from './setup.ts';
import type { JobOutcome, RunningStep } from './step.ts';

/** The call's spend must reach the ledger even if the repository has vanished, so nothing is thrown from here. */
function commitAfterCall(step: RunningStep, context: JobContext, order: CommitOrder): Promise<CommitResult> {
  return commit(step, context, order).catch((error: Error) => ({
    status: 'failed',
    head: order.from,
    differsFromBase: order.from !== step.job.workplace.base,
    changes: [],
    output: error.message,
  }));
}

function exitOf(step: RunningStep, call: AgentProcessResult, changed: boolean): Pick<AgentResult, 'exit' | 'failure'> {
  const { exit, failure } = call;
  // A cancellation counts even if it came after the answer, because the commit may then have skipped the hooks.
  if (step.cancelled.aborted && step.endReason) {
    return { exit: step.endReason.exit, failure: { ...failure, message: step.endReason.message } };
  }
  if (exit !== 'completed') return { exit, failure };
  if (changed || call.answer.trim() !== '') return { exit, failure: null };
  return { exit: 'empty_reply', failure: { ...failure, message: 'The agent gave no answer and changed nothing.' } };
}

export async function callAgent(
  step: RunningStep,
  context: JobContext,
  work: AgentWork,
): Promise<JobOutcome<AgentResult>> {
  writeFileSync(stepFile(step.home, step.job.key, 'brief.md'), step.scrub(work.brief), { mode: 0o600 });
  const worktree = await readyWorktree(step, context, work.head);
  const agent = new AgentProcess(step, context, work);

  if (work.commit) {
    await takeOverWorktree(worktree, work.head);
    await resumeMerge(worktree);
    await noteWriterStart(worktree, work.head);
    const call = await agent.run();
    if (call.exit === 'completed' && call.answer.trim() !== '')
      step.saveAnswer({ ...call, failure: null, commit: null, tampered: false });
    const result = await commitAfterCall(step, context, work.commit);
    const changed =
      result.status !== 'unchanged' ||
      result.head !== work.commit.from ||
      result.submodules !== undefined ||
      call.statusFile !== work.statusFile;
    return { ...call, ...exitOf(step, call, changed), commit: result, tampered: false };
  }

  const [call, { tampered, kept }] = await asReader(worktree, work.head, (to) => agent.run({ to, after: 'reader' }));
  if (tampered) step.transcript.add('notice', `The worktree did not stay at ${work.head} while this agent read it.`);
  for (const ref of kept) step.transcript.add('notice', `The worktree was restored. What was in it is kept as ${ref}.`);
  return { ...call, ...exitOf(step, call, false), commit: null, tampered };
}
