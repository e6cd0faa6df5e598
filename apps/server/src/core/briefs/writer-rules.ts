// How a writer is to work, whatever it was called for.
import { currentPiece } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { type BriefText, bullets, section } from './markdown.ts';

/** A planned task's gates judge whoever writes in its phase, for whatever cause. */
function testRule(run: RunRecord): string {
  const { test, testFiles } = run.settings;
  const { phase, tests = [] } = currentPiece(run) ?? {};
  if (phase === 'write_tests') {
    return `Write only the tests for this part; another agent writes the code. They must fail now under \`${test}\` because the behaviour is missing, and pass once it is there. Put them in files that match ${testFiles.join(', ')}.`;
  }
  if (phase === 'implement' && tests.length > 0)
    return `Make \`${test}\` pass. These tests are written for this part, and must stay exactly as they are: ${tests.join(', ')}.`;
  return 'Add or update tests for the behaviour that you change.';
}

export function rulesSection(run: RunRecord): BriefText {
  const { settings, mode } = run;
  const { protect, instructions } = settings;
  const verify = currentPiece(run)?.phase === 'write_tests' ? [] : settings.verify;
  return section(
    'How to work',
    bullets([
      "Read the code around the change first, and follow the repository's conventions.",
      'Do all that is asked and nothing else.',
      testRule(run),
      ...(verify.length > 0
        ? [
            `These checks must pass; run them before you finish: ${verify.map((command) => `\`${command}\``).join(', ')}.`,
          ]
        : []),
      ...(protect.length > 0
        ? [`Change nothing that matches ${protect.map((glob) => `\`${glob}\``).join(', ')}.`]
        : []),
      ...(mode === 'checklist'
        ? [
            'Tick each box in `.countersign/STATUS.md` as soon as it is truly done, by changing `[ ]` to `[x]`. Change nothing else there. A reviewer checks every tick.',
          ]
        : []),
      'Stay in this folder and on this branch. Do not commit, push or rewrite history.',
      'Git may be read-only here. Move and remove files with `mv` and `rm`, and restore one with `git show HEAD:path > path`.',
      'If the file `.countersign/wrap-up` appears, bring the work to a sound state and finish.',
      'Nobody is watching. Make the reasonable choice and list it as a concern; report `blocked` only if you cannot go on without an answer.',
    ]),
    instructions.writer,
  );
}
