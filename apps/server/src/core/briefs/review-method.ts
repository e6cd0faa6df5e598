// What each lens looks for, and how reviewers and adjudicators are to go about it.
import type { Lens } from '@countersign/shared';
import type { Expectations } from '../answers/review.ts';
import type { RunRecord } from '../model/run.ts';
import { lensesOf } from '../policy/rounds.ts';
import { testCommand } from '../policy/test-command.ts';
import type { Evidence } from './evidence.ts';
import { type BriefText, bullets, paragraphs, section } from './markdown.ts';

interface Focus {
  question: string;
  faults: string[];
  /** What another lens looks for instead. */
  leaves?: string;
}

const AS_ASKED = [
  'Criteria, or parts of the task, that are unmet or only appear to be met.',
  'Edits beyond the task: unasked features, refactors and dependencies.',
  'Tests that are weakened, skipped or deleted, or that would pass without the change, and code that is made to fit the tests.',
];
const SAFE = [
  'Secrets, injection and other unsafe handling of input.',
  'Migrations that lose data or cannot run on a live system.',
];
const WELL_MADE = [
  'Defects: wrong results, unhandled errors, edge cases, races, broken callers.',
  ...SAFE,
  'Code that breaks the house rules, repeats what the project has, or that the next maintainer could not follow.',
];

const FOCUS: Record<Lens, Focus> = {
  spec: {
    question: 'Is this what was asked, no more and no less?',
    faults: [...AS_ASKED, 'Defects that keep it from doing what was asked.'],
    leaves: 'A quality review follows, for edge cases, safety and design.',
  },
  quality: {
    question: 'Is this correct, safe and well made?',
    faults: WELL_MADE,
    leaves: 'The spec review judges whether this is what was asked, and whether its tests are honest.',
  },
  diff: {
    question: 'Is this what was asked, and is it correct, safe and well made?',
    faults: [...AS_ASKED, ...WELL_MADE],
  },
  task: {
    question:
      'Is this one part of the work done as described, and done well? Report a criterion as met if this part does its share of it.',
    faults: [...AS_ASKED, ...WELL_MADE],
  },
  plan: {
    question: 'Would following this plan deliver what was asked?',
    faults: [
      'Criteria, or parts of the task, that nothing in the plan delivers.',
      'Work beyond the task.',
      'Parts that are vague, too large to review, in the wrong order, or at odds with the code as it is.',
      'Unsafe migrations, and behaviour that no test would cover.',
    ],
  },
};

/** Where no quality review follows, nobody else would look for what is unsafe. */
export function focusOf(run: RunRecord, lens: Lens): Focus {
  const { question, faults } = FOCUS[lens];
  const isAlone = lens === 'spec' && !lensesOf(run).includes('quality');
  return isAlone ? { question, faults: [...faults, ...SAFE] } : FOCUS[lens];
}

/** Whether an agent gets a shell is known only on the machine that runs it, so this fits both cases. */
export function usingTheCheckout(run: RunRecord, ofPlan: boolean, { diff }: Evidence): BriefText {
  const test = testCommand(run);
  const commands = (test === null ? run.settings.verify : [test]).map((command) => `\`${command}\``).join(', ');
  return section(
    'Your checkout',
    'You are in a clean checkout of your own, which is thrown away afterwards.',
    bullets([
      ofPlan
        ? 'If you have a shell, use it to check what the plan assumes about the code.'
        : 'If you have a shell, run the code: try the inputs that you suspect, instead of guessing what they do.',
      ...(commands ? [`The project is set up. Its ${test === null ? 'checks' : 'tests'} run with ${commands}.`] : []),
      ...(diff
        ? [
            `Git is read-only here. To try the code as it was before the change, unpack it into a new folder: \`git archive --prefix=before/ ${diff.from} | tar -x\`.`,
          ]
        : []),
      'You may add files. If you leave a tracked file changed, or move HEAD, your answer does not count. After running anything, look at `git status --short`, and restore each changed file with `git show HEAD:path > path`.',
    ]),
  );
}

const SIZE_LIMIT = /loc_cap|\bs?loc\b|\d[\s-](?:\w+ ){0,3}lines?\b|\b(?:line|size) (?:limit|budget|cap)/i;

function mentionsSizeLimit(run: RunRecord, { houseRules }: Evidence): boolean {
  const { request, plan, criteria, settings, operator } = run;
  return [
    request.task,
    plan.spec,
    settings.instructions.reviewer,
    ...criteria.map(({ text }) => text),
    ...[...operator.revisions, ...operator.steers].map(({ message }) => message),
    ...Object.values(houseRules),
  ].some((text) => SIZE_LIMIT.test(text ?? ''));
}

const ONLY_THIS_CHANGE =
  'Raise only what this change breaks, makes worse, or was asked to do and does not. A fault that was there before is no finding; if it is grave, say so in your summary.';
const ONLY_THE_PLAN =
  'The code will be written by agents who can read the repository, and reviewed afterwards. Do not ask the plan for details that they can settle.';

export function reviewMethod(run: RunRecord, lens: Lens, expected: Expectations, evidence: Evidence): BriefText {
  const { faults, leaves } = focusOf(run, lens);
  const ofPlan = lens === 'plan';
  return section(
    'How to review',
    `Read ${ofPlan ? 'the code that it would change' : 'the surrounding code'} as well. Look for:`,
    bullets(faults),
    leaves && `${leaves} Do not hunt for such faults, but raise one that you happen to see if it would block.`,
    ofPlan ? ONLY_THE_PLAN : ONLY_THIS_CHANGE,
    `Give evidence for each finding: ${ofPlan ? 'the part of the plan, and what would go wrong if it were followed' : 'the file and line, and the input or situation that goes wrong'}. Raise what you can show, and everything you can show in this one pass. Sound work needs no findings.`,
    `A finding is \`critical\` if it breaks the task, loses data or opens a hole; \`important\` if it should be mended before ${ofPlan ? 'the work begins' : 'merging'}; otherwise a \`suggestion\`. In this run these block: ${expected.blockingSeverities.join(', ')}.`,
    mentionsSizeLimit(run, evidence) &&
      'If the change exceeds a size limit that the task or the house rules set, say so in a finding of its own whose whole text is `loc_cap: measured=N limit=M`, with the two numbers and no other word. That is advice, and does not block.',
    !ofPlan &&
      paragraphs(
        'Where a defect can be shown by running something, give its finding a reproduction: a shell command, with any new files that it needs. It is run on this commit and each later one, and the work goes back to the writer for as long as it fails, whatever the severity. So:',
        bullets([
          'It must exit with an error because of the defect, and with 0 after any right fix. Assert behaviour, not wording or structure, and print what was expected and what happened.',
          'It runs from the top folder of a fresh checkout, without what you wrote or built here. Put your files under "files", by paths relative to that folder, and make any build part of the command. Of the files that are there already, only a test may be replaced.',
          'Try it first if you can. Keep it small and quick, and off the network.',
        ]),
      ),
  );
}
