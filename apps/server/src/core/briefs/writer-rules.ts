// How a writer is to work, whatever it was called for.
import { currentPiece } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { areTestsLocked } from '../policy/test-disputes.ts';
import { type BriefText, bullets, section } from './markdown.ts';

/** A planned task's gates judge whoever writes in its phase, for whatever cause. */
function testRule(run: RunRecord): string {
  const { test, testFiles } = run.settings;
  const piece = currentPiece(run);
  const tests = piece?.tests.join(', ');
  if (piece?.phase === 'write_tests') {
    return `Write only the tests for this part; another agent writes the code. They must fail now under \`${test}\` because the behaviour is missing, and pass once it is there. Run them to see why they fail. Put them in files that match ${testFiles.map((glob) => `\`${glob}\``).join(', ')}.`;
  }
  if (run.work.assignment?.role === 'write_tests') return 'Change only tests; another agent writes the code.';
  if (areTestsLocked(piece))
    return `Make \`${test}\` pass. Another agent wrote this part's tests, and any change to these files is undone: ${tests}.`;
  if (piece?.phase === 'implement' && tests)
    return `Make \`${test}\` pass. Change this part's tests (${tests}) only as far as the operator's instructions call for.`;
  return 'Add or update tests for the behaviour that you change.';
}

export function rulesSection(run: RunRecord): BriefText {
  const { settings, mode } = run;
  const { protect, instructions } = settings;
  const verify =
    currentPiece(run)?.phase === 'write_tests' || run.work.assignment?.role === 'write_tests' ? [] : settings.verify;
  return section(
    'How to work',
    bullets([
      "Read the code around the change first, and follow the repository's conventions, with any `AGENTS.md` or `CLAUDE.md` in the folders that you change.",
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
      'Whatever you leave in this folder is committed for you, unless git ignores it. Remove scratch files, logs and debugging code before you finish.',
      'Stay in this folder and on this branch. Do not commit, push or rewrite history.',
      'Git may be read-only here. Move and remove files with `mv` and `rm`, and restore one with `git show HEAD:path > path`.',
      'If the file `.countersign/wrap-up` appears, bring the work to a sound state and finish.',
      'Nobody is watching. Make the reasonable choice and list it as a concern; report `blocked` only if you cannot go on without an answer.',
      'If the task cannot be done as it is set, say so. That is a good outcome; code that passes only by special-casing a test is not.',
    ]),
    instructions.writer,
  );
}
