/** What a head changes, as far as flags care. A file in which only comments and blank lines changed is in scope, and no more. */
export interface ChangeOutline {
  head: string;
  base: string;
  codeFiles: number;
  /** Added and removed, in those files. */
  codeLines: number;
  touchesTests: boolean;
  /**
   * The base's test files that lose more than imports and punctuation, or gain a line that skips tests. Without probes,
   * also the files that may keep other files' tests from running.
   */
  rewrittenTests: string[];
  /** The run has a `scope`, and every changed file lies outside it. */
  missesScope: boolean;
  /** CI's definitions, hooks, the settings of linters and compilers, the scripts that the checks run, and focused tests. */
  ciFiles: string[];
  /** House rules, and the settings of agents' CLIs. */
  ruleFiles: string[];
  dependencyFiles: string[];
}
