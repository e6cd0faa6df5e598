// What a writer needs to word a commit as the repository does.
import { standingMessage } from '../jobs/commit-message.ts';
import type { RunRecord } from '../model/run.ts';
import { type BriefText, fenced, paragraphs, section } from './markdown.ts';

function style({ commitStyle: { subjects, rules } }: RunRecord): BriefText {
  return paragraphs(
    subjects.length > 0 && paragraphs("The repository's recent subjects:", fenced(subjects.join('\n'))),
    ...Object.entries(rules).map(([path, text]) => paragraphs(`Its rules, from ${path}:`, fenced(text))),
  );
}

/** A resumed conversation has seen the style already. */
export function commitMessageSection(run: RunRecord, { isResumed }: { isResumed: boolean }): BriefText {
  const standing = standingMessage(run);
  return section(
    'The commit message',
    "Give `commitMessage` in your report, in the repository's own style: a subject that says what the commit changes, and after a blank line why, if that is not plain. Add no trailers or sign-off.",
    standing !== null &&
      paragraphs(
        'Your changes go into one commit with the earlier work, which has this message. Give another only to replace it:',
        fenced(standing),
      ),
    !isResumed && style(run),
  );
}
