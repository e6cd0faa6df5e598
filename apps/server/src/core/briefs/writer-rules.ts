// How a writer is to work, whatever it was called for.
import { currentPiece } from '../model/pieces.ts';
import type { RunRecord } from '../model/run.ts';
import { areTestsLocked } from '../policy/plans/test-disputes.ts';
import { type BriefText, bullets, codeList, section } from './markdown.ts';

const testWriterRules = ({ settings: { test, testFiles } }: RunRecord): string[] => [
  `Write only the tests for this part, in files that match ${codeList(testFiles)}. Delete no test file.`,
  `They must fail now under \`${test}\` because the behaviour is missing, and pass once it is there. Run them to see why they fail. If the behaviour is there already, let them pass and say so.`,
  'Another agent writes the code, and may not change the files that you do. So assert only what the specification and the plan settle, and update any older test in those files that this part outdates.',
];

/** A planned task's gates judge whoever writes in its phase, for whatever cause. */
function testRules(run: RunRecord): string[] {
  const { test } = run.settings;
  const { role, cause } = run.work.assignment ?? {};
  const piece = currentPiece(run);
  const tests = piece?.tests.join(', ');
  if (piece?.phase === 'write_tests') return testWriterRules(run);
  if (role === 'write_tests') return ['Change only tests; another agent writes the code.'];
  if (areTestsLocked(piece))
    return [
      `Make \`${test}\` pass. Another agent wrote this part's tests, and any change to these files is undone: ${tests}. Delete no other test file either.`,
    ];
  if (piece?.phase === 'implement' && tests)
    return [
      `Make \`${test}\` pass. Change this part's tests (${tests}) only as far as the operator's instructions call for.`,
    ];
  return [
    cause === 'conflict' ? 'Keep the tests of both sides.' : 'Add or update tests for the behaviour that you change.',
  ];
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
      ...testRules(run),
      ...(verify.length > 0 ? [`These checks must pass; run them before you finish: ${codeList(verify)}.`] : []),
      ...(protect.length > 0 ? [`Change nothing that matches ${codeList(protect)}.`] : []),
      ...(mode === 'checklist'
        ? [
            'Tick each box in `.countersign/STATUS.md` as soon as it is truly done, by changing `[ ]` to `[x]`. Change nothing else there. A reviewer checks every tick.',
          ]
        : []),
      'Whatever you leave in this folder is committed for you, unless git ignores it. Remove scratch files, logs and debugging code before you finish.',
      'Stay in this folder and on this branch. Do not commit, push or rewrite history.',
      'Git may be read-only here. Move and remove files with `mv` and `rm`, and restore one with `git show HEAD:path > path`.',
      'If the file `.countersign/wrap-up` appears, bring the work to a sound state and finish.',
      'Nobody is watching. Where the task is silent, make the reasonable choice and name it in your summary.',
      'If the task cannot be done as it is set, report `blocked` and say why. That is a good outcome; code that passes only by special-casing a test is not.',
    ]),
    instructions.writer,
  );
}
