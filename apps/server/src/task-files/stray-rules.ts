// Finds rules that are written where they would be taken for prose, and so not be kept.

import { INPUT_LIMITS } from '@countersign/shared';
import { statesRule } from './keys.ts';
import type { ProblemReporter } from './markdown-blocks.ts';
import type { Outline } from './outline.ts';

/** What people type, or editors make, in place of the line that opens front matter. */
const FENCE = /^(-{2,}|\+{3}|-*[–—][-–—]*)\s*(ya?ml|toml)?$/;
const KEY = /^\s*["[]?([A-Za-z][\w.-]{0,60})(?:"?\s*[:=]|\]\s*$)/;
const CONTINUATION = /^(\s|- |$)/;
/** With no fence above it, a line such as "test: cover the totals" is prose. */
const UNMISTAKABLE = /^(settings|verify|protect|budget)$/;
const CHECKS_HEADING = /^(Verify|Checks|Verif(y|ication) commands?):?$/i;

function isRuleAfterFence(key: string): boolean {
  // Below a horizontal rule, "Scope: the cart" is prose too.
  return /^[a-z]/.test(key) ? statesRule(key) : UNMISTAKABLE.test(key.toLowerCase());
}

/** The first rule in something that looks like front matter. */
export function findRuleInKeys(lines: string[]): { key: string; line: number } | null {
  const judged = new Set<string>();
  /** Judging a key is costly, and a text with this many is no front matter. */
  const isNew = (key: string): boolean =>
    judged.size < INPUT_LIMITS.listEntries && !judged.has(key) && judged.add(key).size > 0;
  let place: 'top' | 'fenced' | 'prose' = 'top';
  for (const [index, text] of lines.entries()) {
    const key = KEY.exec(text)?.[1];
    if (FENCE.test(text.trim())) place = 'fenced';
    else if (key === undefined) place = CONTINUATION.test(text) ? place : 'prose';
    else if (place === 'fenced' ? isNew(key) && isRuleAfterFence(key) : place === 'top' && UNMISTAKABLE.test(key))
      return { key, line: index + 1 };
  }
  return null;
}

export function refuseStrayRules(outline: Outline, reporter: ProblemReporter): void {
  const stray = findRuleInKeys(outline.linesOutsideCode());
  if (stray)
    reporter.refuse(
      stray.line,
      `"${stray.key}" would be read as prose. Front matter is "key: value" lines between two lines of "---", at the very top of the file.`,
    );
  const [, ...belowTitle] = outline.sections;
  // A deeper heading belongs to a step or a part of the task.
  const checks = belowTitle.find(
    ({ heading, depth, blocks }) => depth <= 2 && blocks.length > 0 && CHECKS_HEADING.test(heading),
  );
  if (checks)
    reporter.refuse(
      checks.line,
      `nothing under "${checks.heading}" would be run. List commands under "verify:" in the front matter, and conditions under "Acceptance criteria".`,
    );
}
