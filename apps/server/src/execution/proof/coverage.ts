import { reportsFailure } from '@countersign/shared/wording';

/** As Jest, Vitest, nyc, c8, Node, coverage.py and SimpleCov word it. */
const SHORTFALL =
  /coverage.{0,80}(does not meet|not met|not reached|less than fail-under|below the expected)|SimpleCov failed/i;
const FAILED_TESTS = /\b[1-9]\d* (fail|error)|\bfail(ures|ed)?[ :=]+[1-9]|AssertionError/i;

/** Whether the output asks for more coverage, and reports nothing else that would fail the command. */
export function lacksOnlyCoverage(output: string): boolean {
  const lines = output.split('\n');
  const others = lines.filter((line) => !SHORTFALL.test(line));
  return others.length < lines.length && !others.some((line) => reportsFailure(line) || FAILED_TESTS.test(line));
}
