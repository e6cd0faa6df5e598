// What the checks and the probes say of the head.
import type { Proof } from '@countersign/shared';
import {
  checkName,
  clip,
  describeHunks,
  describeNewTests,
  describeOldTests,
  nameSome,
  oneLine,
  plural,
} from '@countersign/shared/wording';
import type { RunRecord } from '../../model/run.ts';
import { checksAtHead, commandsAtHead, uncheckedChange } from '../checks.ts';
import { proofAtHead } from '../proof.ts';
import { droppedTest, testCommand } from '../test-command.ts';
import { outlineAtHead } from './change.ts';
import { holding, present, type Remark, warning } from './remark.ts';

function unverified(run: RunRecord): Remark | null {
  const gap = (text: string, because: string): Remark => ({ ...holding('unverified', text, because), warns: true });
  if (commandsAtHead(run).length === 0)
    return gap('No checks are set or detected, so nothing tests this work.', 'it has no checks');
  const unchecked = uncheckedChange(run);
  return unchecked ? gap(`Part of this work is untested: ${unchecked}.`, unchecked) : null;
}

/** What a reviewer of this head said of the changed tests. An objection comes first. */
function reviewersWord({ review, head }: RunRecord): string {
  const answers = review.verdicts.flatMap((each) => (each.head === head && !each.voided && each.changedTests) || []);
  const said = answers.findLast(({ calledFor }) => !calledFor) ?? answers.at(-1);
  if (!said) return 'No reviewer has said whether the task called for that.';
  const why = said.why ? `: ${clip(oneLine(said.why), 300)}` : '.';
  return `A reviewer says that the task ${said.calledFor ? 'called' : 'did not call'} for that${why}`;
}

function aboutOldTests(run: RunRecord, proof: Proof): Remark | null {
  const { text } = describeOldTests(proof);
  if (proof.oldTests === 'failed')
    return holding('old_tests_fail', `${text} ${reviewersWord(run)}`, "the base's tests fail on its code");
  if (proof.oldTests !== 'inconclusive') return null;
  // Code that makes an old test hang ends here, whether that test was deleted or an added file skips it.
  if (proof.changedTests.length > 0)
    return holding('inconclusive', text, "it changes the base's tests, which gave no answer on its code");
  if (!proof.unanswered?.includes('oldTests')) return null;
  return holding(
    'inconclusive',
    `${text} They gave no answer without what the change adds to them, which may skip one.`,
    "without its additions, the base's tests gave no answer on its code",
  );
}

/** Where no new test needs the change, its hunks go unnoticed as a matter of course, and one flag says both. */
function aboutNewTests(proof: Proof): Remark | null {
  const { bearing, text } = describeNewTests(proof);
  if (bearing === 'against') return { code: proof.newTests === 'none' ? 'untested' : 'unproved', text };
  return proof.unnoticed.length > 0 ? { code: 'unnoticed', text: describeHunks(proof).text } : null;
}

/** Left out where the run is `untested` or `unproved`, since no answer would add to that. */
function aboutMissingAnswers(proof: Proof): Remark | null {
  const { newTests, hunks, unanswered = [] } = proof;
  const said = describeNewTests(proof);
  if (hunks.total === 0 || said.bearing === 'against') return null;
  const gaps = [
    ...(newTests === 'inconclusive' && unanswered.includes('newTests') ? [said.text] : []),
    ...(unanswered.includes('hunks')
      ? [`It is not known whether a test notices ${hunks.untried} of its ${plural(hunks.total, 'hunk')} of code.`]
      : []),
  ];
  return gaps.length > 0 ? { code: 'unprobed', text: gaps.join(' ') } : null;
}

function withoutProbes(run: RunRecord): Remark | null {
  // That it has no checks says more, and no test would have run.
  if (commandsAtHead(run).length === 0) return null;
  const outline = outlineAtHead(run);
  if (!outline) return null;
  const { codeFiles, dependencyFiles, rewrittenTests, touchesTests } = outline;
  const mayBreakOldTests = codeFiles > 0 || dependencyFiles.length > 0;
  if (run.settings.proof !== 'off' && mayBreakOldTests && rewrittenTests.length > 0)
    return holding(
      'inconclusive',
      `It rewrites, deletes or may skip old tests, in ${nameSome(rewrittenTests)}. With no test command, they could not be tried on the new code.`,
      "it changes the base's tests, and has no test command to try the old ones with",
    );
  return codeFiles > 0 && !touchesTests ? { code: 'untested', text: 'Code changed, and no test did.' } : null;
}

/** Nobody chose to leave such a run unexamined, so its lack of other flags must not pass for a result. */
function fromBeforeFlags(run: RunRecord, { oldTests }: Proof): Remark | null {
  if (!run.predatesFlags) return null;
  if (oldTests === 'skipped' && testCommand(run) !== null)
    return {
      code: 'unprobed',
      text: 'It was submitted under 0.1.0, so its tests are not probed unless it is reconfigured.',
    };
  return outlineAtHead(run)
    ? null
    : { code: 'unprobed', text: 'It was checked under 0.1.0, so its changed files were not examined for flags.' };
}

function aboutDroppedTest(run: RunRecord): Remark | null {
  const command = droppedTest(run);
  if (command === null) return null;
  return warning(
    `The detected test command \`${command}\` does not pass on the base, so the run goes without one, and its tests are not probed. Set \`test\` in countersign.yaml to a command that runs the tests.`,
  );
}

export function remarksOnTests(run: RunRecord): Remark[] {
  const proof = proofAtHead(run);
  const flaky = checksAtHead(run).flatMap((check) => (check.flaky ? `"${checkName(check.command)}"` : []));
  return present([
    unverified(run),
    aboutDroppedTest(run),
    proof && aboutOldTests(run, proof),
    proof && (proof.newTests === 'skipped' ? withoutProbes(run) : aboutNewTests(proof)),
    proof && aboutMissingAnswers(proof),
    proof && fromBeforeFlags(run, proof),
    flaky.length > 0 && {
      code: 'flaky',
      text: `${nameSome(flaky)} failed at this commit, and passed at a second try.`,
    },
  ]);
}
