// What writers, reviewers and adjudicators are shown of the reproductions that findings carry.
import { clip, oneLine, shortHash } from '@countersign/shared/wording';
import { isFailing, isInForce, reproductionStateOf } from '../model/reproductions.ts';
import type { FindingRecord, RunRecord } from '../model/run.ts';
import { type BriefText, fenced, paragraphs, section } from './markdown.ts';

/** One sentence, for wherever the finding is listed. */
export function reproductionNote(finding: FindingRecord): string | null {
  switch (reproductionStateOf(finding)) {
    case 'failing':
      return 'Its reproduction fails.';
    case 'mended':
      return 'Its reproduction failed at first, and passes now.';
    case 'not_reproduced':
      return 'Its reproduction passed from the start, so it did not show the defect.';
    case 'unusable':
      return `Its reproduction could not be run: ${clip(oneLine(finding.reproductionRuns[0]?.output ?? ''), 300)}`;
    default:
      return null;
  }
}

function reproductionText({ id, reproduce, reproductionRuns }: FindingRecord): BriefText {
  const last = reproductionRuns.at(-1);
  if (!reproduce || !last) return null;
  const at = `At ${shortHash(last.head)} the command`;
  return paragraphs(
    `### The reproduction of ${id}`,
    'The command:',
    fenced(reproduce.command, 'sh'),
    ...Object.entries(reproduce.files).map(([path, text]) =>
      paragraphs(`The file ${JSON.stringify(path)}:`, fenced(text)),
    ),
    last.outcome === 'passes'
      ? `${at} passes.`
      : paragraphs(
          `${at} ${last.outcome === 'fails' ? 'fails' : 'did not run to its end, which counts as failing'}:`,
          fenced(last.output || '(no output)'),
        ),
  );
}

/** `advice` says what the reader is to do about them. */
export function reproductionsSection(findings: FindingRecord[], advice: string): BriefText {
  const shown = findings.filter(isInForce).map(reproductionText).filter(Boolean);
  const lead =
    "A reviewer wrote each of these to show a defect. Its files are not in the commit: they are written into a clean checkout of each new commit, and its command is run from that checkout's top folder.";
  return shown.length > 0 && section('Reproductions', lead, advice, ...shown);
}

export const reproductionsToMend = ({ review }: RunRecord): BriefText =>
  reproductionsSection(
    review.findings.filter(isFailing),
    'The work comes back to you until each one passes, so run it before you finish. Mend the defect, and not only this case of it. Then remove its files, or make a proper test of them. If one asks for the wrong behaviour, dispute its finding and say why.',
  );
