import { writeFileSync } from 'node:fs';
import { readReport } from '../../../core/answers/report.ts';
import type { AgentWork, CommitOrder } from '../../../core/model/jobs.ts';
import type { AgentResult, CommitResult } from '../../../core/model/results.ts';
import { loadedByReader } from '../../../engines/registry.ts';
import { resumeMerge } from '../../../workspace/commits/merging.ts';
import { restoreRefusedWork } from '../../../workspace/commits/refused-work.ts';
import { noteWriterEnd, noteWriterStart, reclaimWorktree } from '../../../workspace/outside-changes.ts';
import type { Worktree } from '../../../workspace/worktree.ts';
import { withInertFiles } from '../../checkouts/inert-files.ts';
import { type LentCheckout, withCleanCheckout } from '../../checkouts/lent-checkout.ts';
import { stepFile } from '../../step-files.ts';
import type { JobContext } from '../context.ts';
import { readyWorktree, refreshSetup } from '../setup/setup.ts';
import type { JobOutcome, RunningStep } from '../step.ts';
import { commit } from '../worktree/commit.ts';
import { AgentProcess, type AgentProcessResult } from './agent-process.ts';

function withWritersMessage(order: CommitOrder, { exit, answer }: AgentProcessResult): CommitOrder {
  const words = exit === 'completed' && order.trailers ? readReport(answer).commitMessage : undefined;
  if (words === undefined) return order;
  const otherMessages = [order.message, ...(order.otherMessages ?? [])];
  return { ...order, message: `${words}\n\n${order.trailers}\n`, otherMessages, isWriters: true };
}

/** The call's spend must reach the ledger even if the repository has vanished, so nothing is thrown from here. */
function commitAfterCall(
  step: RunningStep,
  context: JobContext,
  worktree: Worktree,
  order: CommitOrder,
): Promise<CommitResult> {
  const endAndCommit = async (): Promise<CommitResult> => {
    await noteWriterEnd(worktree);
    return commit(step, context, order);
  };
  return endAndCommit().catch((error: Error) => ({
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

async function callWriter(
  step: RunningStep,
  context: JobContext,
  work: AgentWork,
  order: CommitOrder,
): Promise<JobOutcome<AgentResult>> {
  const worktree = await readyWorktree(step, context, work.head);
  await reclaimWorktree(worktree, work.head);
  await refreshSetup(step, context, worktree);
  if (worktree.notes.firstWriterAt === null) worktree.notes.record({ firstWriterAt: Date.now() });
  await restoreRefusedWork(worktree, order.keptWork);
  await resumeMerge(worktree);
  await noteWriterStart(worktree, work.head, !context.isConfined);
  const call = await new AgentProcess(step, context, work).run();
  if (call.exit === 'completed' && call.answer.trim() !== '')
    step.saveAnswer({ ...call, failure: null, commit: null, tampered: false });
  const result = await commitAfterCall(step, context, worktree, withWritersMessage(order, call));
  const changed =
    result.status !== 'unchanged' ||
    result.head !== order.from ||
    result.submodules !== undefined ||
    call.statusFile !== work.statusFile;
  return { ...call, ...exitOf(step, call, changed), commit: result, tampered: false };
}

/** Each reader has a checkout to itself, so whatever changes there is its own doing. */
async function callReader(
  step: RunningStep,
  checkout: LentCheckout,
  work: AgentWork,
): Promise<JobOutcome<AgentResult>> {
  const failed = await checkout.setUp(work.head);
  if (failed) {
    step.transcript.add('notice', `The setup command "${failed.command}" did not pass. The files can still be read.`);
    await checkout.files.putBackTracked();
  }
  const loaded = loadedByReader(work.agent, { ...step.launch.env, ...work.agent.env });
  const call = await withInertFiles(checkout.files, loaded, (note) => {
    if (note) step.transcript.add('notice', `Told to the agent: ${note}`);
    const brief = note ? `${note}\n\n${work.brief}` : work.brief;
    return new AgentProcess(step, checkout.context, { ...work, brief }).run();
  });
  // The call's spend must reach the ledger even if the agent has wrecked the checkout.
  const tampered = await checkout.files.undoReading().catch((error: Error) => {
    step.transcript.add('notice', `The checkout could not be examined: ${error.message}`);
    return true;
  });
  if (tampered) step.transcript.add('notice', `The checkout did not stay at ${work.head} while this agent read it.`);
  return { ...call, ...exitOf(step, call, false), commit: null, tampered };
}

export function callAgent(step: RunningStep, context: JobContext, work: AgentWork): Promise<JobOutcome<AgentResult>> {
  writeFileSync(stepFile(step.home, step.job.key, 'brief.md'), step.scrub(work.brief), { mode: 0o600 });
  return work.commit
    ? callWriter(step, context, work, work.commit)
    : withCleanCheckout(step, context, (checkout) => callReader(step, checkout, work));
}
