// Beside checks that someone has set, a detected `test` is a guess, so it counts only if it passes on the base.
import type { RunRecord } from '../model/run.ts';
import type { TestTrial } from '../model/steps.ts';

function guessedTest({ guessesTest, settings: { test, verify } }: RunRecord): string | null {
  const isChecked = (command: string): boolean => verify.includes(command);
  return guessesTest && test !== null && !isChecked(test) && !test.split(' && ').every(isChecked) ? test : null;
}

/** The detected command that the run goes without. */
export const droppedTest = (run: RunRecord): string | null =>
  run.checks.testOnBase === 'failed_alone' || run.checks.testOnBase === 'failed' ? guessedTest(run) : null;

/** The command for the probes and for a planned task's gates. */
export const testCommand = (run: RunRecord): string | null => (droppedTest(run) === null ? run.settings.test : null);

/** A check may build what the tests load. The probes then run it first, but a planned task's gates do not. */
export function dueTestTrial(run: RunRecord): TestTrial | null {
  const { mode, settings, checks } = run;
  const command = guessedTest(run);
  if (command === null || (settings.proof === 'off' && mode !== 'planned')) return null;
  if (checks.testOnBase === 'untried') return { command, after: [] };
  const mayNeedChecks = checks.testOnBase === 'failed_alone' && mode !== 'planned' && settings.verify.length > 0;
  return mayNeedChecks ? { command, after: settings.verify } : null;
}
