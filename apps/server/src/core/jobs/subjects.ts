// The subjects of commits for which no writer gave one.
import { clip, oneLine } from '@countersign/shared/wording';
import type { CommitStyle } from '../model/commit-style.ts';
import { withoutReferences } from '../patterns/references.ts';

const MAX_LENGTH = 72;
const CONVENTIONAL = /^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^)]+\))?(!?): +(\S.*)/i;
/** The names of standards, such as UTF-8, have the same shape. */
const TICKET =
  /^(?!(?:UTF|SHA|AES|RSA|ISO|RFC|PEP|HTTP|TLS|GPT|ES)-\d+ )\[?([A-Z][A-Z\d]+-\d+)(?:\]:?|:|(?= ))\s*(\S.*)/;

/** Commitlint's preset refuses a capital at the start, and a full stop at the end. An acronym is lowered whole. */
function asDescription(words: string): string {
  const lowered = words.replace(/^\p{Lu}+(?![\p{Ll}\p{Lu}])|^\p{Lu}+s\b|^\p{Lu}+/u, (start) => start.toLowerCase());
  return lowered.replace(/[.\s]+$/, '') || 'update';
}

function conventional(title: string, kind: string | undefined): string {
  const [, ticket, rest = title] = TICKET.exec(title) ?? [];
  const [, given, scope = '', breaking = '', words = rest] = CONVENTIONAL.exec(rest) ?? [];
  const fixed = given ? undefined : /^fix:?\s+(\S.*)/i.exec(words)?.[1];
  const type = kind ?? given?.toLowerCase() ?? (fixed ? 'fix' : 'feat');
  const end = ticket ? ` (${ticket})` : '';
  const subject = withoutReferences(`${type}${scope}${breaking}: ${asDescription(fixed ?? words)}`);
  return `${clip(subject, MAX_LENGTH - end.length)}${end}`;
}

function prefersConventional({ subjects, requiresConventional }: CommitStyle, title: string): boolean {
  if (requiresConventional || TICKET.test(title)) return requiresConventional;
  return subjects.filter((subject) => CONVENTIONAL.test(subject)).length > subjects.length / 2;
}

/**
 * The title in the repository's style, and then in the other one, for a hook that refuses the first. `kind` is the type
 * of a conventional subject, where the title does not decide that.
 */
export function subjectsFor(style: CommitStyle, title: string, kind?: string): [string, string] {
  const line = oneLine(title);
  const plain = clip(withoutReferences(line.replace(/(?<!\.)\.$/, '') || line), MAX_LENGTH);
  return prefersConventional(style, line) ? [conventional(line, kind), plain] : [plain, conventional(line, kind)];
}
