// What a step's result says about the worktree, the branch and the checks.
import type { CheckResult } from '@countersign/shared';
import {
  type CommitResult,
  leavesWorkUncommitted,
  type PrepareResult,
  type StepResult,
  type VerifyResult,
} from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';
import { isHandBack, isWriterStep, type Step, type TestTrial } from '../model/steps.ts';
import { dropFromQueue } from './merge-queue.ts';
import { changePiece } from './plan.ts';

type ResultOf<Kind> = Extract<StepResult, { kind: Kind }>;

export function moveHead(run: RunRecord, head: string, stepId: string | null, at: string): void {
  // A merged run's head is what landed, whatever becomes of its branch.
  if (head === run.head || run.operator.control === 'merged') return;
  // Someone else's commit does not stand in for a revision that the writer still owes.
  if (run.work.mustChange === run.head) run.work.mustChange = run.work.assignment ? head : null;
  run.head = head;
  run.work.heads.push({ head, base: run.base, stepId, at });
}

/** The head now holds this commit of the base branch. Earlier heads keep the base that they had. */
export function moveBase(run: RunRecord, base: string): void {
  run.base = base;
  const latest = run.work.heads.at(-1);
  if (latest) latest.base = base;
}

export function applyResult(run: RunRecord, step: Step, result: StepResult, at: string): void {
  switch (result.kind) {
    case 'agent':
    case 'commit':
      if (result.commit) afterCommit(run, step, result.commit, at);
      else if (isWriterStep(step)) mayHaveUncommittedWork(run);
      break;
    case 'aborted':
      if (isWriterStep(step) && result.exit === 'lost') mayHaveUncommittedWork(run);
      break;
    case 'prepare':
      if (!result.failure && !step.cancelled) afterPrepare(run, step, result, at);
      break;
    case 'verify':
      if (!step.cancelled) afterVerify(run, step, result);
      break;
    case 'prove':
      if (!step.cancelled) run.checks.proof = result.proof;
      break;
    case 'reproduce':
      if (!step.cancelled) afterReproduce(run, step, result);
      break;
    case 'undo':
      afterUndo(run, step, result, at);
      break;
    case 'merge':
      afterMerge(run, result);
      break;
    case 'sync':
      afterSync(run, step, result, at);
      break;
    case 'forge':
      if (result.failure === null) afterForge(run, step);
      break;
    case 'push':
      afterPush(run, result);
      break;
    case 'release':
      afterRelease(run, step, result, at);
      break;
    case 'scan':
      run.merge.files = result.files ?? null;
      if (result.findings.some(({ id }) => !run.work.clearedHistory.includes(id))) dropFromQueue(run);
      break;
  }
}

export function mayHaveUncommittedWork({ work }: RunRecord): void {
  if (work.uncommitted?.status !== 'provisional')
    work.uncommitted = { output: '', ...work.uncommitted, status: 'unknown' };
}

type CommitOutcome = Pick<CommitResult, 'status' | 'output' | 'provisional' | 'kept'>;

function noteUncommitted({ work }: RunRecord, { status, output, provisional, kept }: CommitOutcome): void {
  // A writer that goes on after a stop must still be told what was refused.
  if (provisional) work.uncommitted = { status: 'provisional', output: work.uncommitted?.output ?? '' };
  else work.uncommitted = leavesWorkUncommitted(status) ? { status, output, ...(kept && { kept }) } : null;
}

function forgetUncommittedWork({ work }: RunRecord): void {
  work.uncommitted = null;
  work.messages.uncommitted = null;
  work.writtenFor = null;
}

function afterCommit(run: RunRecord, step: Step, commit: CommitResult, at: string): void {
  const onlyRemakes = step.order.kind === 'commit' && run.work.uncommitted?.status === 'provisional';
  const restores = step.order.kind === 'commit' && step.order.restore !== undefined;
  if (commit.head !== run.head && !onlyRemakes && !restores) run.work.mustChange = null;
  if (isHandBack(step) && commit.status !== 'failed') run.operator.handedBackBy = null;
  if (restores) afterRestore(run, commit.head);
  moveHead(run, commit.head, step.id, at);
  run.work.differsFromBase = commit.differsFromBase;
  noteUncommitted(run, commit);
  const { messages } = run.work;
  if (commit.replacedMessage && messages.whole === messages.uncommitted) messages.whole = null;
  if (!run.work.uncommitted) forgetUncommittedWork(run);
  run.work.submodules = commit.submodules ?? null;
  run.plan.changes = commit.changes;
}

function afterRestore(run: RunRecord, head: string): void {
  changePiece(run, { restoring: null });
  if (run.work.assignment?.from === run.head) run.work.assignment.from = head;
}

function afterPrepare(run: RunRecord, step: Step, { base, head, forkPoint }: PrepareResult, at: string): void {
  run.work.prepared = true;
  const untouched = run.work.heads.length === 0 && head === base;
  if (untouched && base !== run.base) Object.assign(run.checks, { base: 'unchecked', testOnBase: 'untried' });
  if (untouched) Object.assign(run, { base, head });
  else moveHead(run, head, step.id, at);
  if (untouched && forkPoint) run.merge.forkPoint = forkPoint;
}

function afterBaseCheck({ checks, operator }: RunRecord, passed: boolean): void {
  checks.base = passed ? 'passed' : 'failed';
  if (passed) operator.waived = operator.waived.filter((reason) => reason !== 'base_failing');
}

function afterTestTrial({ checks }: RunRecord, { command, after }: TestTrial, last: CheckResult | undefined): void {
  // A setup that fails says nothing about the command.
  const ran = last?.command === command || after.length > 0;
  if (!ran || last?.status === 'passed') checks.testOnBase = 'usable';
  else checks.testOnBase = after.length === 0 && !last?.cutShort ? 'failed_alone' : 'failed';
}

function afterVerify(run: RunRecord, { id, order, head }: Step, { status, checks }: VerifyResult): void {
  const passed = status === 'passed' || status === 'skipped';
  if (status === 'unsettled') mayHaveUncommittedWork(run);
  else if (order.kind === 'base_check' && order.trial) afterTestTrial(run, order.trial, checks.at(-1));
  else if (order.kind === 'base_check' && !order.ofTop) afterBaseCheck(run, passed);
  else if (order.kind === 'verify') {
    run.checks.verification = { head, status, stepId: id };
    run.checks.proof = null;
    if (!passed) return;
    run.checks.fixes = null;
    run.merge.conflicts = [];
  }
}

function afterReproduce({ review }: RunRecord, step: Step, { results, ranAt }: ResultOf<'reproduce'>): void {
  const head = ranAt || (step.order.kind === 'reproduce' && step.order.at) || step.head;
  for (const { finding: id, outcome, output } of results) {
    const finding = review.findings.find((each) => each.id === id);
    if (!finding) continue;
    finding.reproductionRuns.push({ outcome, output, head, stepId: step.id });
    finding.reproducedAt = head;
  }
}

function afterUndo(run: RunRecord, step: Step, { head, declined }: ResultOf<'undo'>, at: string): void {
  changePiece(run, { undoing: false });
  if (declined) {
    mayHaveUncommittedWork(run);
    return;
  }
  moveHead(run, head, step.id, at);
  run.work.differsFromBase = head !== run.base;
  forgetUncommittedWork(run);
  run.plan.changes = [];
  run.merge.requested = null;
  if (run.forge.pullRequest?.head === head) moveBase(run, adoptPush(run, head));
}

function afterMerge({ merge }: RunRecord, { status, baseTip, failedTree: tree, checks }: ResultOf<'merge'>): void {
  const check = checks.at(-1);
  merge.queuedAt = null;
  if (status === 'merged') merge.landedAs = baseTip;
  if (tree && check) merge.failedTrees.push({ tree, check });
}

function afterSync(run: RunRecord, { id, order }: Step, result: ResultOf<'sync'>, at: string): void {
  const { head, base, conflicts, provisional } = result;
  moveHead(run, head, id, at);
  if (order.kind !== 'sync') return;
  // After a conflict, only the commit that concludes the merge holds the new base.
  const follow = (commit: string): void => {
    if (conflicts.length > 0) run.base = commit;
    else moveBase(run, commit);
  };
  if (order.movesBase) {
    follow(order.commit);
    run.merge.forkPoint = order.baseTip ?? order.commit;
    dropFromQueue(run);
  } else if (order.dependency) {
    follow(base ?? run.base);
    run.merge.included.push(order.commit);
  } else follow(adoptPush(run, order.commit));
  run.merge.conflicts = conflicts;
  noteUncommitted(run, { status: 'committed', output: '', provisional });
  // A merge that stopped at a conflict is concluded by the next commit.
  if (conflicts.length > 0) mayHaveUncommittedWork(run);
}

/** Gives the base. After "Update branch" or a rebase on the forge that moves too, or the diff would hold others' work. */
function adoptPush(run: RunRecord, commit: string): string {
  const { adopted, pullRequest } = run.forge;
  adopted.push(commit);
  return (pullRequest?.head === commit ? pullRequest.laterBase : null) ?? run.base;
}

function afterForge({ forge }: RunRecord, { order, head }: Step): void {
  forge.isFresh = true;
  if (order.kind === 'forge' && order.action === 'publish') forge.published = head;
}

function afterPush({ forge }: RunRecord, { pushed }: ResultOf<'push'>): void {
  if (!pushed) return;
  // Some hosts print the link only when the branch is new.
  const earlierLink = forge.pushed?.remote === pushed.remote ? forge.pushed.link : null;
  forge.pushed = { ...pushed, link: pushed.link ?? earlierLink };
  forge.ciFixes = 0;
}

function afterRelease(run: RunRecord, step: Step, { head, unsettled }: ResultOf<'release'>, at: string): void {
  // A merged run's head is what landed, whatever someone has committed to its branch since.
  const hasMoved = head !== run.head && run.operator.control !== 'merged';
  if (hasMoved) {
    moveHead(run, head, step.id, at);
    run.work.differsFromBase = true;
    run.work.submodules = null;
  }
  // A person's refused edits leave a ready run ready: its head is what was approved.
  if (hasMoved || (unsettled && run.work.uncommitted))
    noteUncommitted(run, unsettled ?? { status: 'committed', output: '' });
}
