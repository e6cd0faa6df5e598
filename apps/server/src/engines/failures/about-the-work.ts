// A CLI may pass on what a tool or its model said about the run's code, and that can name any error.

const TOOL_OUTPUT = [
  // A test's result: Jest, Vitest, Mocha and TAP; Go and pytest; unittest and Cargo.
  /^(?:[✓✔✗✘✕×❯●]|(?:not )?ok \d|\d+\) |# Subtest: )/,
  /^(?:--- )?(?:FAIL|PASS|SKIP)(?:P?ED)?:? +\S*(?:[Tt]est|spec)|^=== (?:RUN|PAUSE|CONT) |\.py::\w/,
  /^ERROR: test\w* \(| \.\.\. (?:ok|FAIL|FAILED|ERROR|ignored|skipped)\b/,
  /\b(?:[Tt]ests?|[Hh]ook) (?:\S+ )?(?:failed|timed out)|\.(?:test|spec)\.\w+|\b\w+_test\.\w+:\d/,
  // A failed assertion.
  /^E {3}|\bAssertion(?:Error| failed)|\b[Ee]xpected\b.{0,80}\b(?:to (?:be|equal|have|throw)|but (?:got|was|found|received))\b/,
  // A compiler's error, a quoted line of source, and a place in a file.
  /\berror(?: TS\d+|\[E\d+\])|^(?:> )?\d+ \||^[\w.-]+\/[\w./-]+\.[a-z]{1,4}:\d+:/,
];

/** An agent that tells of its work. */
const NARRATION =
  /(?:^|[.!] )(?:I(?:'(?:ll|ve|m|d))? |Let me |Now (?:I|we) |(?:Added|Fixed|Implemented|Updated|Handled|Wrote) )/;

/** Whether the text is about the run's own code, and so says nothing about the provider. */
export const isAboutTheWork = (text: string): boolean =>
  TOOL_OUTPUT.some((sign) => sign.test(text)) || NARRATION.test(text);
