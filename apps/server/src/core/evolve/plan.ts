import { currentPiece } from '../model/pieces.ts';
import type { PhaseOrigin, Piece } from '../model/plan-facts.ts';
import type { RunRecord } from '../model/run.ts';
import type { Changes } from './changes.ts';

/** Changes the piece that is being worked on, if there is one. */
export function changePiece(run: RunRecord, change: Partial<Piece>): void {
  const piece = currentPiece(run);
  if (piece) Object.assign(piece, change);
}

/**
 * They describe files that are gone. Code that is set aside for a dispute comes back, and so keeps its notes. An action
 * stays in either case, as only a writer or an operator may close one.
 */
function dropNotesOfAttempt(run: RunRecord): void {
  const piece = currentPiece(run);
  if (piece?.phase === 'write_tests')
    run.plan.handoffs = run.plan.handoffs.filter(({ kind }, place) => kind !== 'note' || place < piece.handoffsBefore);
}

const originAt = ({ head, base, work }: RunRecord): PhaseOrigin => ({ head, base, headsBefore: work.heads.length });

const NEW_PHASE = { failure: null, waived: false, disputed: false, setAside: null, unlocked: false };

export const PLAN_CHANGES: Changes = {
  spec_written(run, { spec, criteria }) {
    run.plan.spec = spec;
    run.criteria = criteria;
  },
  plan_written(run, { plan }) {
    run.plan.versions.push(plan);
    run.work.assignment = null;
  },
  spec_amended(run, { spec, criteria, amendment }) {
    run.plan.spec = spec;
    run.criteria = criteria;
    run.plan.amendments.push({ ...amendment, versionsBefore: run.plan.versions.length });
  },
  plan_rounds_reset({ plan, review: { rounds } }) {
    plan.forgivenRounds = rounds.filter(({ passed }) => !passed).length;
    const last = rounds.at(-1);
    if (last) last.stall = 'none';
  },
  plan_accepted({ plan }) {
    plan.accepted = true;
  },
  piece_started(run, { id, phase }) {
    const { plan, head, work } = run;
    plan.changes = [];
    plan.pieces.push({
      id,
      phase,
      from: head,
      phaseStart: head,
      origin: originAt(run),
      handoffsBefore: plan.handoffs.length,
      tests: [],
      failures: { red: 0, green: 0 },
      failure: null,
      waived: false,
      undoing: false,
      restoring: null,
      disputed: false,
      setAside: null,
      unlocked: false,
      notes: [],
      earlierConcerns: [...work.concerns],
      iterations: [],
    });
  },
  piece_advanced(run, { phase, tests }) {
    run.plan.changes = [];
    changePiece(run, { ...NEW_PHASE, phase, phaseStart: run.head, origin: originAt(run), ...(tests && { tests }) });
  },
  phase_measured({ plan }, { changes }) {
    plan.changes = changes;
  },
  gate_failed(run, { failure }) {
    const piece = currentPiece(run);
    if (!piece) return;
    piece.failure = failure;
    piece.failures[failure.gate] += 1;
  },
  undo_ordered(run) {
    changePiece(run, { undoing: true });
    dropNotesOfAttempt(run);
    // What the undone attempt did about an action goes with it.
    for (const handoff of run.plan.handoffs)
      if (handoff.outcome && handoff.outcome.task === currentPiece(run)?.id) handoff.outcome = null;
  },
  handoff_left({ plan }, { handoff }) {
    plan.handoffs.push({ ...handoff, outcome: null });
  },
  action_closed({ plan }, { id, outcome }) {
    const action = plan.handoffs.find((each) => each.id === id);
    if (action) action.outcome = outcome;
  },
  restore_ordered: (run, { restore }) => changePiece(run, { restoring: restore }),
  task_noted(run, { note }) {
    currentPiece(run)?.notes.push(note);
  },
  tests_disputed: (run) => changePiece(run, { disputed: true }),
  tests_returned(run, { setAside }) {
    const handoffsBefore = run.plan.handoffs.length;
    changePiece(run, { ...NEW_PHASE, phase: 'write_tests', setAside, handoffsBefore, failures: { red: 0, green: 0 } });
  },
  tests_unlocked(run, { by }) {
    changePiece(run, { unlocked: true, disputed: false });
    currentPiece(run)?.notes.push({ kind: 'tests_unlocked', by, text: '' });
  },
  iteration_started(run) {
    currentPiece(run)?.iterations.push({ head: run.head, ticks: run.plan.ticks.filter(Boolean).length });
  },
  iterations_forgotten: (run) => changePiece(run, { iterations: [] }),
  boxes_ticked({ plan }, { ticks }) {
    plan.ticks = ticks;
  },
};
