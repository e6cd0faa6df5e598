import type { FlagCode } from '../views/flags.ts';
import type { Proof } from '../views/proof.ts';
import type { Run, RunSummary } from '../views/run.ts';
import { clip, formatList, plural } from './format.ts';

export const FLAG_LABELS: Record<FlagCode, string> = {
  old_tests_fail: 'Old tests fail',
  inconclusive: 'Old tests inconclusive',
  unverified: 'No checks',
  unreviewed: 'Not reviewed',
  truncated: 'Partly reviewed',
  adjudicated: 'Adjudicated',
  cleared: 'Cleared',
  waived: 'Findings waived',
  set_aside: 'Reproduction set aside',
  outside_scope: 'Outside its scope',
  incomplete: 'Work left out',
  untested: 'No test changed',
  unproved: 'Tests prove nothing',
  unnoticed: 'Code no test notices',
  unprobed: 'Not fully probed',
  unread_generated: 'Generated code unread',
  reviewer_doubt: "Reviewer's doubt",
  writer_doubt: "Writer's doubt",
  flaky: 'Flaky check',
  hook_skipped: 'Hook skipped',
  ci_changed: 'Checks changed',
  rules_changed: "Agents' rules changed",
  dependencies_changed: 'Dependencies changed',
  large: 'Very large',
  holds_flagged_work: 'Holds flagged work',
};

export const NOTHING_FLAGGED = 'Nothing flagged';
export const WORTH_A_LOOK = 'Worth a look';

const NAMED = 3;

export const flagLabels = ({ flags }: Pick<RunSummary, 'flags'>): string[] => [
  ...new Set(flags.map(({ code }) => FLAG_LABELS[code])),
];

/** For clients that show the flags too. */
export const warningsBesideFlags = ({ warnings, flags }: Pick<Run, 'warnings' | 'flags'>): string[] =>
  warnings.filter((warning) => !flags.some(({ text }) => text === warning));

/** The first few names, and how many are left. */
export function nameSome(names: string[]): string {
  const named = names.slice(0, NAMED).map((name) => clip(name, 120));
  return formatList(names.length > NAMED ? [...named, `${names.length - NAMED} more`] : named);
}

/** One probe's result in plain words. `bearing` is whether it speaks for the change or against it. */
export interface ProofStatement {
  probe: 'oldTests' | 'newTests' | 'hunks';
  bearing: 'for' | 'against' | 'neither';
  text: string;
}

type Said = Omit<ProofStatement, 'probe'>;

export function describeOldTests({ oldTests, changedTests }: Proof): Said {
  const edits = changedTests.length > 0 ? ` The change edits or deletes ${nameSome(changedTests)}.` : '';
  if (oldTests === 'passed') return { bearing: 'for', text: "The base's tests pass on the new code." };
  if (oldTests === 'failed') return { bearing: 'against', text: `The base's tests fail on the new code.${edits}` };
  return { bearing: 'neither', text: `It is not known whether the base's tests pass on the new code.${edits}` };
}

export function describeNewTests({ newTests, hunks, failsOwnTests }: Proof): Said {
  if (newTests === 'proved') return { bearing: 'for', text: 'The new tests fail without the change, so they test it.' };
  if (newTests === 'none')
    return hunks.total > 0
      ? { bearing: 'against', text: 'Code changed, and no test did.' }
      : { bearing: 'neither', text: 'No test was added or changed.' };
  if (newTests === 'unproved')
    return hunks.total > 0
      ? { bearing: 'against', text: 'The new tests also pass without the change, so they do not show that it works.' }
      : { bearing: 'neither', text: "The new tests also pass on the base's code." };
  if (failsOwnTests)
    return { bearing: 'against', text: 'The test command fails at this commit, so the new tests show nothing.' };
  return { bearing: 'neither', text: 'It is not known whether the new tests need the change.' };
}

export function describeHunks({ hunks: { total, untried }, unnoticed }: Proof): Said {
  if (total === 0) return { bearing: 'neither', text: 'No code changed that a test could notice.' };
  const all = plural(total, 'hunk');
  const share = (count: number): string => (total === 1 ? 'the one hunk' : `${count} of the ${all}`);
  const rest = untried > 0 ? ` ${plural(untried, 'other has', 'others have')} no answer.` : '';
  if (unnoticed.length > 0) {
    const places = nameSome(unnoticed.map(({ file, line }) => `${file}:${line}`));
    return { bearing: 'against', text: `No test notices ${share(unnoticed.length)} of code: ${places}.${rest}` };
  }
  if (untried === total)
    return { bearing: 'neither', text: `It is not known whether a test notices the ${all} of code.` };
  if (untried > 0) return { bearing: 'neither', text: `A test notices ${share(total - untried)} of code.${rest}` };
  return { bearing: 'for', text: `A test notices ${total === 1 ? 'the one hunk' : `each of the ${all}`} of code.` };
}

export function describeProof(proof: Proof): ProofStatement[] {
  if (proof.oldTests === 'skipped') {
    const text = 'The tests were not probed: proof is off, or there is no test command.';
    return [{ probe: 'oldTests', bearing: 'neither', text }];
  }
  return [
    { probe: 'oldTests', ...describeOldTests(proof) },
    { probe: 'newTests', ...describeNewTests(proof) },
    { probe: 'hunks', ...describeHunks(proof) },
  ];
}

export const proofSentences = (proof: Proof | null): string[] =>
  proof ? [...describeProof(proof).map(({ text }) => text), ...proof.notes] : [];

/** The head has been through all that can flag it, so having no flag means something. */
export const hasAllFlags = ({ state, reason }: Pick<RunSummary, 'state' | 'reason'>): boolean =>
  state === 'ready' || state === 'merged' || reason === 'approval_required';

/** In a few words. Empty while flags may still come. */
export function flagSummary(run: Pick<RunSummary, 'state' | 'reason' | 'flags'>): string {
  if (!hasAllFlags(run)) return '';
  return run.flags.length > 0 ? `${WORTH_A_LOOK}: ${flagLabels(run).join(', ')}` : NOTHING_FLAGGED;
}
