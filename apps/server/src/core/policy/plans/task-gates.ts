import type { Recorder } from '../../decision/flow.ts';
import { currentPiece } from '../../model/pieces.ts';
import type { GateFailure, PhaseChange, Piece, Restore } from '../../model/plan-facts.ts';
import type { RunRecord } from '../../model/run.ts';
import { personsMoves } from './phase-history.ts';

/** The latest head that a person has made since `phaseStart`. */
export function personsHead(run: RunRecord, piece: Piece): string | undefined {
  const heads = run.work.heads.map(({ head }) => head);
  const latest = personsMoves(run, piece).at(-1)?.to;
  return latest && heads.lastIndexOf(latest) > heads.indexOf(piece.phaseStart) ? latest : undefined;
}

/** Where the branch goes back to when an attempt is undone. A person's work is never undone. */
export const undoPoint = (run: RunRecord, piece: Piece): string => personsHead(run, piece) ?? piece.phaseStart;

/** A person has changed the work that a gate refused, so the gate is tried again. Returns whether there was such work. */
export function reopenGate(c: Recorder): boolean {
  if (!currentPiece(c.run)?.failure) return false;
  c.emit({ type: 'results_voided', results: ['verification'] });
  return true;
}

const listPaths = (changes: PhaseChange[]): string => changes.map(({ path }) => path).join(', ');

export const gateLimit = (run: RunRecord): number => run.settings.plan.attempts + run.operator.added.fixes;

function changedTests({ run, world }: Recorder): PhaseChange[] {
  return run.plan.changes.filter(({ path }) => world.matches(path, run.settings.testFiles));
}

/** With those from before a dispute, which the test writer may have left as they were. */
export function testsWritten(c: Recorder, { tests }: Piece): string[] {
  const changed = changedTests(c);
  const deleted = changed.flatMap(({ path, status }) => (status === 'deleted' ? path : []));
  return [...new Set([...tests, ...changed.map(({ path }) => path)])].filter((path) => !deleted.includes(path));
}

export const byWriters = (changes: PhaseChange[]): PhaseChange[] => changes.filter(({ byPerson }) => !byPerson);

export const changedOnlyTests = (c: Recorder): boolean =>
  byWriters(changedTests(c)).length === byWriters(c.run.plan.changes).length;

function deletedTests(c: Recorder, { phase, tests, unlocked }: Piece): PhaseChange[] {
  // A task without tests of its own may be the one that removes a feature, tests and all. Its reviewer is told.
  const mayDelete = unlocked || (phase === 'implement' && tests.length === 0);
  return mayDelete ? [] : byWriters(changedTests(c)).filter(({ status }) => status === 'deleted');
}

const editedTests = ({ run }: Recorder, { tests, unlocked }: Piece): PhaseChange[] =>
  unlocked ? [] : byWriters(run.plan.changes).filter(({ path }) => tests.includes(path));

/** The tests that an implementer had to leave alone, and did not. A person's version takes the place of the first. */
export function testsToPutBack(c: Recorder, piece: Piece): Restore {
  const tests = [...new Set([...deletedTests(c, piece), ...editedTests(c, piece)])];
  const sources = tests.flatMap(({ path, since }) => (since ? [[path, since] as const] : []));
  return {
    from: piece.phaseStart,
    paths: tests.map(({ path }) => path),
    ...(sources.length > 0 && { sources: Object.fromEntries(sources) }),
  };
}

/** Whether the tests as they stand since the last dispute have been sent back for passing with no code. */
export const passedEarlyBefore = ({ notes }: Piece): boolean =>
  notes.findLast(({ kind }) => kind === 'tests_passed_early' || kind === 'tests_disputed')?.kind ===
  'tests_passed_early';

/** What the changed files alone say against an attempt, before any test is run. */
export function faultInChanges(c: Recorder, piece: Piece): GateFailure | null {
  const gate = piece.phase === 'write_tests' ? 'red' : 'green';
  const failure = (category: GateFailure['category'], detail: string): GateFailure => ({
    gate,
    category,
    detail,
    output: '',
  });
  const deleted = deletedTests(c, piece);
  if (deleted.length > 0) return failure('tests_deleted', `Tests were deleted: ${listPaths(deleted)}`);
  if (gate === 'red') {
    return testsWritten(c, piece).length > 0
      ? null
      : failure('tests_not_written', `No file matching ${c.run.settings.testFiles.join(', ')} was written`);
  }
  const edited = editedTests(c, piece);
  if (edited.length > 0) return failure('tests_modified', `The task's tests were changed: ${listPaths(edited)}`);
  return c.run.plan.changes.length > 0 ? null : failure('code_not_written', 'No file was changed');
}
