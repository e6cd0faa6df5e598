import { readStatusFile } from '../answers/status-file.ts';
import type { Recorder } from '../decision/flow.ts';
import { boxesOf } from '../model/pieces.ts';
import type { PhaseChange } from '../model/plan-facts.ts';
import { type AbortedResult, type HeadFindings, type StepResult, skippedHooksIn } from '../model/results.ts';
import { NOT_ARCHIVED } from '../model/run.ts';
import { liveSteps } from '../model/status.ts';
import { isAgentStep, isOpen, onlyReadsHead } from '../model/steps.ts';
import { noteHealth } from '../policy/agents/health.ts';
import { warnOnce } from '../policy/notes.ts';
import { personsHeadUnder } from '../policy/plans/phase-history.ts';
import { reopenGate } from '../policy/plans/task-gates.ts';
import { recordCleanUp } from './clean-up.ts';
import { recordDeliveryResult } from './delivery.ts';
import { restart } from './handler.ts';
import { recordGroupResult } from './merge-groups.ts';
import { recordUnheardSteers } from './steers.ts';

/** What the server has read of a new head. */
export interface HeadReadings {
  findings?: HeadFindings;
  /** For a planned task's gate, in place of a commit's own list. */
  phaseChanges?: PhaseChange[];
}

function warningsOf(result: StepResult): string[] {
  if (result.kind === 'prepare') return result.warnings ?? [];
  return ('commit' in result && result.commit?.warnings) || skippedHooksIn(result);
}

/** A result for a step that is not open is a repeat, and changes nothing. */
export function recordResult(
  c: Recorder,
  id: string,
  result: StepResult,
  { findings, phaseChanges }: HeadReadings = {},
): void {
  const step = c.run.steps.find((each) => each.id === id);
  if (!step || !isOpen(step)) return;
  const { head } = c.run;
  const personsHead = 'commit' in result && result.commit && personsHeadUnder(c.run, result.commit);
  if (personsHead) c.emit({ type: 'head_moved', head: personsHead });
  c.emit({ type: 'step_finished', id, result });
  // A commit has looked at the submodules and at provisional commits itself.
  if (findings && c.run.head !== head) recordFindings(c, findings, 'commit' in result);
  if (phaseChanges) c.emit({ type: 'phase_measured', changes: phaseChanges });
  if (result.kind === 'agent' && isAgentStep(step)) noteHealth(c, step, result);
  recordUnheardSteers(c, step, result);
  if (result.kind === 'agent' && result.statusFile !== null) recordTicks(c, result.statusFile);
  if (result.kind === 'verify' && step.order.kind === 'verify') {
    for (const { command, status } of result.checks) c.emit({ type: 'verify_step', head: step.head, command, status });
  }
  for (const message of warningsOf(result)) warnOnce(c, message);
  recordDeliveryResult(c, result);
  recordGroupResult(c, step, result);
  recordCleanUp(c, step, result);
  if (result.kind === 'release' && result.kept)
    c.emit({ type: 'warning_noted', message: `What was left in the worktree is kept as ${result.kept}.` });
  if (result.kind === 'release' && result.moved) {
    const { folder, names } = result.moved;
    const message = `Files that only the worktree had are now in kept/${folder} in Countersign's home: ${names}.`;
    c.emit({ type: 'warning_noted', message });
  }
  if (result.kind === 'release' && c.run.head !== head)
    stopAtNewHead(c, 'Archiving committed changes that were found in the worktree. They are not checked or reviewed.');
  if (result.kind === 'aborted' && step.order.kind === 'release' && !step.order.onlyIfSettled)
    recordFailedArchiving(c, result);
}

/** A run whose repository is gone stays archived, as nothing could ever mend that. */
function recordFailedArchiving(c: Recorder, { lacksRepository, message }: AbortedResult): void {
  if (lacksRepository) {
    const kept = `Its repository is missing, so its worktree is kept: delete worktrees/${c.run.id} in the home once you need none of its files.`;
    warnOnce(c, kept);
    return;
  }
  c.emit({ type: 'archive_changed', archived: false });
  c.emit({ type: 'warning_noted', message: `${NOT_ARCHIVED}${message}` });
}

function recordFindings(c: Recorder, findings: HeadFindings, isFromCommit: boolean): void {
  const { newBase, movesSubmodule, isProvisional } = findings;
  if (newBase) c.emit({ type: 'base_followed', ...newBase });
  if ((movesSubmodule || isProvisional) && !isFromCommit && !c.run.work.uncommitted) c.emit({ type: 'commit_ordered' });
}

function stopAtNewHead(c: Recorder, detail: string): void {
  if (c.run.operator.control === 'active') c.emit({ type: 'control_changed', control: 'stopped', detail });
  restart(c);
}

/** Someone committed to the run's branch while no step of the run could have. That is a new head like any other. */
export function recordBranchTip(c: Recorder, head: string, { findings, phaseChanges }: HeadReadings = {}): void {
  if (
    head === c.run.head ||
    !liveSteps(c.run).every(onlyReadsHead) ||
    c.run.merge.landingBy !== null ||
    c.run.operator.control === 'rejected' ||
    c.run.operator.control === 'merged'
  )
    return;
  c.emit({ type: 'head_moved', head });
  if (findings) recordFindings(c, findings, false);
  if (phaseChanges) c.emit({ type: 'phase_measured', changes: phaseChanges });
  // The commit may have settled what the run was asking about.
  if (reopenGate(c) || c.run.work.submodules || c.run.work.uncommitted) c.emit({ type: 'commit_ordered' });
  if (c.run.operator.archived) stopAtNewHead(c, 'The branch moved after the run was archived.');
  else restart(c);
}

export function recordTicks(c: Recorder, text: string): void {
  const boxes = boxesOf(c.run);
  const ticks = readStatusFile(text, boxes);
  if (ticks.some((done, index) => done !== boxes[index]?.done)) c.emit({ type: 'boxes_ticked', ticks });
}
