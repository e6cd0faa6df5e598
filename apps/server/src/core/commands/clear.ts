import type { ActionBody, Clearance } from '@countersign/shared';
import { shortHash } from '@countersign/shared/wording';
import type { Recorder } from '../decision/flow.ts';
import { clearanceConcernsCi } from '../model/ci-waiver.ts';
import { currentPiece, hasEmptyPlan, isPlanning } from '../model/pieces.ts';
import type { Piece } from '../model/plan-facts.ts';
import { Refusal } from '../model/refusal.ts';
import type { RunRecord } from '../model/run.ts';
import { type RunStatus, statusOf } from '../model/status.ts';
import { markersAtHead } from '../policy/conflict-markers.ts';
import { checksSettled, verificationAtHead } from '../policy/gate.ts';
import { listFindings, unclearedFindings } from '../policy/history.ts';
import { areActionsDue, waiveOpenActions } from '../policy/plans/handoffs.ts';
import { activate, type Handler, isStopping, isWriting, obstacleIfEndedOrReady, restart } from './handler.ts';

function taskAtItsGates(run: RunRecord): Piece | undefined {
  const piece = run.mode === 'planned' ? currentPiece(run) : undefined;
  return piece?.phase === 'finish' ? undefined : piece;
}

function obstacle(run: RunRecord, status: RunStatus): string | null {
  if (isStopping(run)) return 'The run is still stopping.';
  if (isWriting(run)) return 'A writer is at work, so the head is about to move. Wait for it, or stop the run.';
  if (run.work.uncommitted?.status === 'provisional')
    return 'The head is a provisional commit, which is made again through the hooks. Resume the run first.';
  if (run.work.uncommitted) return 'Some of the work is not committed, so no commit stands for it yet.';
  if (markersAtHead(run) === 'found')
    return 'The commit holds conflict markers, which no clearance waives. Revise the run, or resolve them in its worktree. If a file is meant to show them, give it `conflict-marker-size=32` in .gitattributes.';
  const task = taskAtItsGates(run);
  if (task && !task.failure && task.phaseStart === run.head)
    return `Nothing has been written for ${task.id} that could be cleared.`;
  return run.work.differsFromBase || status.reason === 'no_change'
    ? null
    : 'Nothing has been written that could be cleared.';
}

function coverage(run: RunRecord, { checksOnly, despiteChecks }: ActionBody<'clear'>): Clearance['covers'] {
  const checks = verificationAtHead(run)?.status;
  if (clearanceConcernsCi(run) && run.forge.ciWaivedAt !== run.head) {
    if (checksOnly || despiteChecks) return checksOnly ? 'checks' : 'everything';
    if (run.forge.pullRequest?.ci === 'failed')
      throw new Refusal(
        'conflict',
        "The pull request's checks fail at this commit. Clear it with despiteChecks if you mean it.",
      );
  }
  if (checksOnly) {
    if (currentPiece(run)?.failure || (!checksSettled(run) && checks !== undefined)) return 'checks';
    throw new Refusal('conflict', 'checksOnly waives failing checks, and this commit has none.');
  }
  if (checksSettled(run) && !taskAtItsGates(run)) return 'review';
  if (despiteChecks || (statusOf(run).reason === 'no_change' && !run.work.differsFromBase)) return 'everything';
  const state = checks === undefined && !currentPiece(run)?.failure ? 'have not run' : 'did not pass';
  throw new Refusal('conflict', `The checks of this commit ${state}. Clear it with despiteChecks if you mean it.`);
}

function clearHistory(c: Recorder): void {
  const findings = unclearedFindings(c.run);
  c.emit({ type: 'history_cleared', ids: findings.map(({ id }) => id) });
  c.emit({
    type: 'warning_noted',
    message: `An operator accepted this in the branch's history:\n${listFindings(findings)}`,
  });
}

export const clear: Handler<'clear'> = {
  reliesOn: ['head', 'question', 'objections', 'settings'],
  obstacle: (run, status) => obstacleIfEndedOrReady(run, status) ?? obstacle(run, status),
  apply(c, body, by) {
    const { head } = c.run;
    if (body.head !== head) {
      const problem = head.startsWith(body.head)
        ? `Give the full hash, ${head}.`
        : `The head is now ${shortHash(head)}, not ${shortHash(body.head)}. Look at it before you clear it.`;
      throw new Refusal('conflict', problem);
    }
    const asksAboutHistory = statusOf(c.run).reason === 'unsafe_history';
    c.emit({
      type: 'clearance',
      head,
      by,
      reason: body.reason,
      covers: coverage(c.run, body),
      lens: null,
      task: null,
      dissent: null,
    });
    if (isPlanning(c.run) && hasEmptyPlan(c.run)) c.emit({ type: 'plan_accepted' });
    if (areActionsDue(c.run) && !body.checksOnly) waiveOpenActions(c, by, body.reason);
    if (asksAboutHistory) clearHistory(c);
    activate(c);
    restart(c);
  },
};
