const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));

/** How test runners begin the report of a test that failed. */
const FAILED_TEST = anyOf(
  /(^|: )\s*not ok\b(?!.*# (TODO|SKIP))/, // TAP
  /(^|\s)[✖✗✘✕×●] (?!Console$)/, // Node, Jest, Vitest, AVA, Playwright
  /\bFAIL(ED|URE)?\b/, // Go, Cargo, pytest, unittest, Maven, Gradle, GoogleTest
  /^\s*(\(fail\)|Failed \S|Failure:|[Ff]ailures:$|Error:$|\d+\) \S)/, // Bun, .NET, Minitest, Mocha, RSpec, PHPUnit
  /^(_{3,} .+ _{3,}$|\s*E {3}|ERROR: \w+ \()/, // pytest, unittest
  /^---- .+ stdout ----/, // Cargo
);
/** How compilers and linters report a fault, and how Go and Rust report a crash. */
const TOOL_ERROR = anyOf(
  /^(panic: |error(\[E\d+\])?: )|\bpanicked at /,
  /^\[ERROR\] |\berror [A-Z]{2,}\d+:|:\d+(:\d+)?: (fatal )?error\b|^\s+\d+:\d+\s+error\s|^\S+\.go:\d+:\d+: /,
);
/** A test that passes may print such a line too. */
const ANY_ERROR = anyOf(
  TOOL_ERROR,
  /^\s*(?:Traceback \(|panic:|fatal:|error\b|ERROR\b|\w*(?:Error|Exception)\b)|(?::| -) (?:fatal )?error\b/,
);
const PASS = anyOf(
  /^\s*(ok\s|[✓✔√] |PASS\b|--- PASS|Passed |\(pass\)|\[ +OK \]|=== RUN|# Subtest:)/,
  /( PASSED\b.{0,10}| \.\.\. ok)$/,
);

export const reportsPass = (line: string): boolean => PASS.test(line);

export const reportsFailure = (line: string): boolean =>
  (FAILED_TEST.test(line) || TOOL_ERROR.test(line)) && !reportsPass(line);

/** Which line of a failed command's output to read first. Null if none looks like a failure, and the end is the best guess. */
export function failureLine(lines: readonly string[]): number | null {
  for (const pattern of [FAILED_TEST, ANY_ERROR]) {
    const index = lines.findIndex((line) => pattern.test(line.slice(0, 500)) && !reportsPass(line.slice(0, 500)));
    if (index >= 0) return index;
  }
  return null;
}

const LEAD_LINES = 2;
const END_LINES = 5;

/** About `count` lines of a failed command's output: its first failure, and its end. */
export function firstFailureAndEnd(output: string, count: number): string {
  const lines = output.trimEnd().split('\n');
  const lastStart = Math.max(0, lines.length - count);
  const start = Math.max(0, (failureLine(lines) ?? lines.length) - LEAD_LINES);
  if (start >= lastStart) return lines.slice(lastStart).join('\n');
  const gap = `[${lastStart - start} more lines]`;
  return [...lines.slice(start, start + count - END_LINES), gap, ...lines.slice(-END_LINES)].join('\n');
}
