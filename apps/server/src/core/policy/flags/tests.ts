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
} from '@countersign/shared/wording';
import type { RunRecord } from '../../model/run.ts';
import { checksAtHead, commandsAtHead, uncheckedChange } from '../checks.ts';
import { proofAtHead } from '../proof.ts';
import { outlineAtHead } from './change.ts';
import { holding, present, type Remark } from './remark.ts';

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
  // Code that makes an old test hang, with that test deleted, ends here. Untouched ones have run with the head's own.
  return proof.oldTests === 'inconclusive' && proof.changedTests.length > 0
    ? holding('inconclusive', text, "it changes the base's tests, which gave no answer on its code")
    : null;
}

/** Where no new test needs the change, its hunks go unnoticed as a matter of course, and one flag says both. */
function aboutNewTests(proof: Proof): Remark | null {
  const { bearing, text } = describeNewTests(proof);
  if (bearing === 'against') return { code: proof.newTests === 'none' ? 'untested' : 'unproved', text };
  return proof.unnoticed.length > 0 ? { code: 'unnoticed', text: describeHunks(proof).text } : null;
}

function withoutProbes(run: RunRecord): Remark | null {
  // That it has no checks says more, and no test would have run.
  if (commandsAtHead(run).length === 0) return null;
  const outline = outlineAtHead(run);
  if (!outline || outline.codeFiles === 0) return null;
  if (!outline.touchesTests) return { code: 'untested', text: 'Code changed, and no test did.' };
  if (run.settings.proof === 'off' || outline.rewrittenTests.length === 0) return null;
  const text = `It rewrites or deletes tests in ${nameSome(outline.rewrittenTests)}. With no test command, the old ones could not be tried on the new code.`;
  return { code: 'inconclusive', text };
}

export function remarksOnTests(run: RunRecord): Remark[] {
  const proof = proofAtHead(run);
  const flaky = checksAtHead(run).flatMap((check) => (check.flaky ? `"${checkName(check.command)}"` : []));
  return present([
    unverified(run),
    proof && aboutOldTests(run, proof),
    proof && (proof.newTests === 'skipped' ? withoutProbes(run) : aboutNewTests(proof)),
    flaky.length > 0 && {
      code: 'flaky',
      text: `${nameSome(flaky)} failed at this commit, and passed at a second try.`,
    },
  ]);
}
