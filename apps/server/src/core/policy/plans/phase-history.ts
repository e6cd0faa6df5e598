// A task's gates judge its writers, so they must know which of the branch's moves were a person's.
import { currentPiece } from '../../model/pieces.ts';
import type { PhaseHistory, Piece } from '../../model/plan-facts.ts';
import type { CommitResult } from '../../model/results.ts';
import type { RunRecord } from '../../model/run.ts';
import { isHandBack, type Step } from '../../model/steps.ts';

function pieceAtGate(run: RunRecord): Piece | undefined {
  const piece = run.mode === 'planned' ? currentPiece(run) : undefined;
  return piece?.phase === 'write_tests' || piece?.phase === 'implement' ? piece : undefined;
}

/** The heads since the phase began that a person committed, or left in the worktree and handed back. */
export function personsMoves({ work, steps }: RunRecord, { origin }: Piece): PhaseHistory['byPerson'] {
  const handBacks = steps.filter(isHandBack).map(({ id }) => id);
  const inPhase = work.heads.slice(origin.headsBefore);
  return inPhase.flatMap(({ head, stepId }, place) =>
    stepId === null || handBacks.includes(stepId) ? { from: inPhase[place - 1]?.head ?? origin.head, to: head } : [],
  );
}

/** The person's head that a commit was made on, if a gate cares. After a step that was cut short, it may be that step's own. */
export function personsHeadUnder(run: RunRecord, { personsHead }: CommitResult): string | undefined {
  const status = run.work.uncommitted?.status;
  const knowsOwnCommits = status === undefined || status === 'refused' || status === 'rejected';
  return pieceAtGate(run) && knowsOwnCommits ? personsHead : undefined;
}

/** A head that the run is about to take, and the person's head that comes with it, which may be the same. */
export interface NextHead {
  head: string;
  personsHead: string | undefined;
}

export const nextHeadOf = (run: RunRecord, step: Step, commit: CommitResult): NextHead => ({
  head: commit.head,
  personsHead: isHandBack(step) ? commit.head : personsHeadUnder(run, commit),
});

/** Null if the changes since the phase's start are all the writers' own, or no gate asks. */
export function phaseHistory(run: RunRecord, { head, personsHead }: NextHead, base = run.base): PhaseHistory | null {
  const piece = pieceAtGate(run);
  if (!piece) return null;
  const byPerson = [...personsMoves(run, piece), ...(personsHead ? [{ from: run.head, to: personsHead }] : [])];
  return byPerson.length > 0 || base !== piece.origin.base ? { start: piece.origin, byPerson, head, base } : null;
}
