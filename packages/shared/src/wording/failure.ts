/** How test runners mark a test that failed. */
const FAILED_TEST =
  /^\s*(?:not ok\b(?!.*# TODO)|(?:--- )?FAIL(?:ED)?\b|[✖✗✘×] |● (?!Console)|E {3}\S|Failures:|failures:)/;
/** How compilers and crashes begin. A test that passes may print such a line too, so these come second. */
const ERROR =
  /^\s*(?:Traceback \(|panic:|fatal:|error\b|ERROR\b|\w*(?:Error|Exception)\b)|(?::| -) (?:fatal )?error\b| panicked at /;

/** Which line of a failed command's output to read first. Null if none looks like a failure, and the end is the best guess. */
export function failureLine(lines: readonly string[]): number | null {
  for (const pattern of [FAILED_TEST, ERROR]) {
    const index = lines.findIndex((line) => pattern.test(line.slice(0, 500)));
    if (index >= 0) return index;
  }
  return null;
}

const LEAD_LINES = 2;
const END_LINES = 5;

/** About `count` lines of a failed command's output: its first failure, and its end. */
export function failureExcerpt(output: string, count: number): string {
  const lines = output.trimEnd().split('\n');
  const lastStart = Math.max(0, lines.length - count);
  const start = Math.max(0, (failureLine(lines) ?? lines.length) - LEAD_LINES);
  if (start >= lastStart) return lines.slice(lastStart).join('\n');
  const gap = `[${lastStart - start} more lines]`;
  return [...lines.slice(start, start + count - END_LINES), gap, ...lines.slice(-END_LINES)].join('\n');
}
