import type { Recorder } from '../decision/flow.ts';
import type { GateFailure, Piece } from '../model/plan-facts.ts';
import type { FileChange } from '../model/results.ts';
import type { RunRecord } from '../model/run.ts';

const listPaths = (changes: FileChange[]): string => changes.map(({ path }) => path).join(', ');

export const gateLimit = (run: RunRecord): number => run.settings.plan.attempts + run.operator.added.fixes;

function changedTests({ run, world }: Recorder): FileChange[] {
  return run.plan.changes.filter(({ path }) => world.matches(path, run.settings.testFiles));
}

export const testsWritten = (c: Recorder): string[] =>
  changedTests(c).flatMap(({ path, status }) => (status === 'deleted' ? [] : path));

/** What the changed files alone say against an attempt, before any test is run. */
export function faultInChanges(c: Recorder, piece: Piece): GateFailure | null {
  const gate = piece.phase === 'write_tests' ? 'red' : 'green';
  const failure = (category: GateFailure['category'], detail: string): GateFailure => ({
    gate,
    category,
    detail,
    output: '',
  });
  const deleted = changedTests(c).filter(({ status }) => status === 'deleted');
  // A task without tests of its own may be the one that removes a feature, tests and all. Its reviewer is told.
  if (deleted.length > 0 && (gate === 'red' || piece.tests.length > 0))
    return failure('tests_deleted', `Tests were deleted: ${listPaths(deleted)}`);
  if (gate === 'red') {
    return testsWritten(c).length > 0
      ? null
      : failure('tests_not_written', `No file matching ${c.run.settings.testFiles.join(', ')} was written`);
  }
  const edited = c.run.plan.changes.filter(({ path }) => piece.tests.includes(path));
  if (edited.length > 0) return failure('tests_modified', `The task's tests were changed: ${listPaths(edited)}`);
  return c.run.plan.changes.length > 0 ? null : failure('code_not_written', 'No file was changed');
}
