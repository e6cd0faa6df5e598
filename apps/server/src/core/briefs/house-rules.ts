import type { RunRecord } from '../model/run.ts';
import type { Evidence } from './evidence.ts';
import { type BriefText, fenced, paragraphs, section } from './markdown.ts';

const FILE_LENGTH = 32 * 1024;
const TOTAL_LENGTH = 128 * 1024;

/** Files with the same text, as when one is a link to another, are shown once. */
function namesByText(files: Record<string, string>): Map<string, string[]> {
  const names = new Map<string, string[]>();
  for (const [name, text] of Object.entries(files)) {
    if (text.trim() !== '' && !names.get(text)?.push(name)) names.set(text, [name]);
  }
  return names;
}

/** The shortest files get room first, so that one large import does not crowd out the rules. */
function shownLengths(texts: string[]): Map<string, number> {
  const lengths = new Map<string, number>();
  let room = TOTAL_LENGTH;
  for (const text of texts.toSorted((a, b) => a.length - b.length)) {
    const length = Math.min(text.length, FILE_LENGTH, room);
    lengths.set(text, length);
    room -= length;
  }
  return lengths;
}

/** As much of each file as a brief shows. */
export function shownHouseRules(files: Evidence['houseRules']): string[] {
  return [...shownLengths([...namesByText(files).keys()])].map(([text, length]) => text.slice(0, length));
}

function rulesSection({ base }: RunRecord, evidence: Evidence, instructions: BriefText): BriefText {
  const files = namesByText(evidence.houseRules);
  const lengths = shownLengths([...files.keys()]);
  const shown = [...files].map(([text, names]) => {
    const part = text.slice(0, lengths.get(text));
    return paragraphs(
      `${names.join(' and ')}, as of the base:`,
      part !== '' && fenced(part, 'markdown'),
      part !== text && `This file is too long to show whole. Read the rest with \`git show ${base}:${names[0]}\`.`,
    );
  });
  return section(
    'House rules',
    instructions,
    shown.length > 0 && "These files are the project's own rules, and the work must keep to them.",
    shown.length > 1 && "A folder's own rules govern the files in it, and win over those of the folders around it.",
    ...shown,
  );
}

export const houseRules = (run: RunRecord, evidence: Evidence): BriefText =>
  rulesSection(run, evidence, run.settings.instructions.reviewer);

/** The repository's own files alone: writers have instructions of their own. */
export const houseRulesForWriters = (run: RunRecord, evidence: Evidence): BriefText =>
  rulesSection(run, evidence, null);
