// Finds a "no" in an answer, whatever its form. Approvals are never read this loosely.

const CHANGES =
  '(?:changes?[ _-]?(?:required|requested|needed)|(?:requests?|requires?|needs?)[ _-]?(?:changes|work|revision))';
const WORDS = `(?:${CHANGES}|reject(?:ed)?|refused|not[ _-]?(?:approved|cleared))`;
/** These mean "no" as a verdict's value, and too much else in prose. */
const VALUES = `(?:${WORDS}|fail(?:ed)?|block(?:ed)?|denied|disapproved?|revise)`;
/** Quotation marks of any kind, escapes and Markdown's emphasis. */
const MARKS = String.raw`["'\x60“”„‘’«»*_\\]{0,4}`;
/** `"changes_required" or "approve"` repeats the form that was asked for. */
const NO_ALTERNATIVE = String.raw`(?![a-z])(?!${MARKS} ?(?:or|\||/) ?${MARKS}(?:approve|cleared))`;

const labelled = (label: string, words: string): string =>
  String.raw`(?<![a-z])(?<!(?:previous|earlier|prior|last) )(?:${label})${MARKS}(?: is\b:?| ?[:=>—–-]|(?=\r?\n))[^\p{L}\p{N}]{0,20}${words}${NO_ALTERNATIVE}`;

const AS_VALUE = new RegExp(String.raw`^\W*${VALUES}${NO_ALTERNATIVE}`, 'i');
const AS_JSON = new RegExp(String.raw`"verdict"\s*:\s*"${VALUES}${NO_ALTERNATIVE}`, 'i');
const AS_VERDICT = new RegExp(labelled('verdict', WORDS), 'iu');
const LIKE_A_VERDICT = new RegExp(
  [
    labelled('decision|recommendation|conclusion', WORDS),
    labelled('status|result|outcome|review', CHANGES),
    String.raw`^[ #*_\x60]{0,8}(?:(?:changes_requ(?:ired|ested)|request_changes)(?![a-z])|${WORDS}[*_\x60.!]{0,4} ?$)`,
  ].join('|'),
  'imu',
);
const VERDICT_WORDS = new RegExp(
  `verdict(?: is)?|decision|recommendation|conclusion|(?:asked|asks?) for changes|${WORDS}`,
  'gi',
);

export const isRefusal = (verdict: unknown): boolean => typeof verdict === 'string' && AS_VALUE.test(verdict);

/** The text without fenced blocks, quoted lines, and inline code that speaks of a verdict. */
const withoutQuotations = (text: string): string =>
  text
    .split(/^ {0,3}```.*$/m)
    .filter((_, index) => index % 2 === 0)
    .join('\n')
    .replace(/^ {0,3}>.*$/gm, '')
    .replace(/`[^`\n]*`/g, (code) => (/verdict/i.test(code) ? '' : code));

/**
 * Whether the text refuses, in JSON too broken to parse or in prose. `approvalAt` is where its closing approval starts,
 * if it has one. Before that, words that only look like a verdict, such as a heading, leave the answer `doubtful`.
 */
export function refusalIn(text: string, approvalAt: number | undefined): 'stated' | 'doubtful' | 'none' {
  if (AS_JSON.test(text)) return 'stated';
  const prose = approvalAt === undefined ? text : withoutQuotations(text.slice(0, approvalAt));
  if (AS_VERDICT.test(prose)) return 'stated';
  if (!LIKE_A_VERDICT.test(prose)) return 'none';
  return approvalAt === undefined ? 'stated' : 'doubtful';
}

/** False for a text that only gives the verdict, perhaps among the empty fields of an answer. */
export const saysMoreThanVerdict = (text: string): boolean =>
  /[\p{L}\p{N}]/u.test(
    text
      .replace(/["']?confidence["']?: ?["']?\w+|["']\w{1,40}["']\s*:|\b(?:findings|json|null)\b/gi, '')
      .replace(VERDICT_WORDS, ''),
  );
