/**
 * Whether to run tests that need a program which a developer's machine may lack. Without the program they are skipped
 * with a notice. In CI this throws instead, so that a passing build has run every test.
 */
export function shouldRun(tests: string, isAvailable: boolean, whatIsMissing: string): boolean {
  if (isAvailable) return true;
  if (process.env.CI) throw new Error(`${tests} must run in CI. ${whatIsMissing}`);
  process.stderr.write(`${tests} are skipped. ${whatIsMissing}\n`);
  return false;
}
