import type { EarlierRun } from '../model/run.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';

const OUTCOMES: Record<EarlierRun['outcome'], string> = {
  merged: 'was merged, so this run starts with its work',
  taken_back: 'was merged and then taken off the base branch again, so this run starts without its work',
  rejected: 'was rejected, so this run starts without its work',
};

function changes({ base, head, files }: EarlierRun): string {
  if (files === null) return 'Its commits could not be read, so the files that it changed are not known.';
  if (files.length === 0) return 'It changed no file.';
  return paragraphs(`It changed these files, from commit ${base} to ${head}:`, fenced(bullets(files)));
}

export function earlierRunSection(earlier: EarlierRun | undefined): BriefText {
  if (!earlier) return null;
  const standing = `The task follows up on an earlier run, which ${OUTCOMES[earlier.outcome]}.`;
  return section(
    'The earlier run',
    `${standing} It is background: what is to be done now is the task above. The earlier task was:`,
    fenced(earlier.task),
    earlier.account && paragraphs('Its writer said of the change:', fenced(earlier.account)),
    changes(earlier),
    earlier.outcome === 'rejected' && earlier.ending && paragraphs('It ended so:', fenced(earlier.ending)),
  );
}
