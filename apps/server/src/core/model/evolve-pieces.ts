import type { EventOf } from './events.ts';
import type { Piece } from './plan-facts.ts';
import type { RunRecord } from './run.ts';

export function changePiece(run: RunRecord, change: (piece: Piece) => Partial<Piece>): Pick<RunRecord, 'pieces'> {
  return { pieces: run.pieces.map((piece) => (piece.phase === 'done' ? piece : { ...piece, ...change(piece) })) };
}

export function startPiece(run: RunRecord, { id, phase }: EventOf<'piece_started'>): Partial<RunRecord> {
  const piece: Piece = {
    id,
    phase,
    from: run.head,
    anchor: run.head,
    tests: [],
    failures: { red: 0, green: 0 },
    failure: null,
    waived: false,
    undoing: false,
    iterations: [],
  };
  return { pieces: [...run.pieces, piece], changes: [] };
}

export function advancePiece(run: RunRecord, { phase, tests }: EventOf<'piece_advanced'>): Partial<RunRecord> {
  return {
    ...changePiece(run, (piece) => ({
      phase,
      anchor: run.head,
      tests: tests ?? piece.tests,
      failure: null,
      waived: false,
    })),
    changes: [],
  };
}

export function failGate(run: RunRecord, { failure }: EventOf<'gate_failed'>): Partial<RunRecord> {
  return changePiece(run, ({ failures }) => ({
    failure,
    failures: { ...failures, [failure.gate]: failures[failure.gate] + 1 },
  }));
}
