// What the probes found, for those who judge the work.
import type { Proof } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import type { RunRecord } from '../model/run.ts';
import { altersOldTests, proofAtHead } from '../policy/proof.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';

const MAX_LISTED = 30;

const OLD_TESTS: Record<Proof['oldTests'], BriefText> = {
  passed: "The base's tests still pass on the new code.",
  failed:
    "**The base's tests fail on the new code**, twice in a row. That is right only if the task calls for a change to what they assert, or if they were wrong.",
  inconclusive: "Whether the base's tests still pass on the new code could not be found out.",
  skipped: null,
};

const NEW_TESTS: Record<Proof['newTests'], BriefText> = {
  proved: "The new tests fail on the base's code, as they should. See that they fail for the right reason.",
  unproved:
    "The new tests also pass on the base's code, so they do not show that the change does anything. That is to be expected only if no behaviour was meant to change.",
  none: 'The change touches no test.',
  inconclusive: "Whether the new tests fail on the base's code could not be found out.",
  skipped: null,
};

function listed(items: string[]): string {
  const more = items.length - MAX_LISTED;
  return fenced([...items.slice(0, MAX_LISTED), ...(more > 0 ? [`and ${more} more`] : [])].join('\n'));
}

function hunkResults({ hunks: { total, untried }, unnoticed }: Proof): BriefText {
  const noticed = total - untried - unnoticed.length;
  return paragraphs(
    total > 0 &&
      `The change has ${plural(total, 'hunk')} of code. With one undone at a time, the tests noticed ${noticed}${untried > 0 ? `; ${untried} could not be tried` : ''}.`,
    unnoticed.length > 0 &&
      paragraphs(
        'No test notices these, so only your reading stands behind them. That is no fault in itself:',
        listed(unnoticed.map(({ file, line }) => `${file}:${line}`)),
      ),
  );
}

export function proofSection(run: RunRecord): BriefText {
  const proof = proofAtHead(run);
  if (!proof || proof.oldTests === 'skipped') return null;
  const { oldTests, newTests, failsOwnTests, changedTests, output, notes } = proof;
  return section(
    'What the probes found',
    `Countersign ran the tests on mixtures of this commit and the base, ${run.base}. These are measured results, not the writer's claims.`,
    OLD_TESTS[oldTests],
    oldTests !== 'passed' && output.oldTests && fenced(output.oldTests),
    changedTests.length > 0 &&
      paragraphs("It edits or deletes these of the base's tests and test settings:", listed(changedTests)),
    failsOwnTests ? '**The test command fails on this commit**, although its checks passed.' : NEW_TESTS[newTests],
    newTests !== 'unproved' && output.newTests && fenced(output.newTests),
    hunkResults(proof),
    notes.length > 0 && fenced(bullets(notes)),
    altersOldTests(proof) &&
      "Say whether the task called for the changes to the base's tests. Adding to them needs no reason. Weakening, skipping or removing one without a reason in the task is a critical fault.",
  );
}
