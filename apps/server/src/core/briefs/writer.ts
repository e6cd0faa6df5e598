import type { Revision } from '@countersign/shared';
import { currentPiece } from '../model/pieces.ts';
import type { Assignment, RunRecord } from '../model/run.ts';
import { isUnsettled } from '../model/run.ts';
import type { AgentStep } from '../model/steps.ts';
import { checksAtHead, firstFailure } from '../policy/checks.ts';
import { refusedPush } from '../policy/history.ts';
import { reviewsOf } from '../policy/rounds.ts';
import { isOverruled } from '../policy/waivers.ts';
import { DIFF_LIMIT_BYTES, presentDiff } from './diff.ts';
import type { Brief, Evidence } from './evidence.ts';
import { type BriefText, bullets, fenced, paragraphs, section } from './markdown.ts';
import { pieceSection } from './plan-sections.ts';
import {
  checkResults,
  findingText,
  laterInstructions,
  reviewText,
  revisionText,
  roundHistory,
  saysWhy,
  taskSections,
  waivedSection,
} from './sections.ts';

const HEADINGS: Record<Assignment['cause'], string> = {
  task: 'Implement a task',
  checks: 'Make the checks pass',
  conflict: 'Resolve a merge conflict',
  ci: "Make the pull request's checks pass",
  guard: 'Take out what must not be committed',
  push: 'Satisfy the pre-push hook',
  hook: 'Satisfy the commit hook',
  review: 'Answer a review',
  revision: "Make the operator's changes",
};

const OPENING =
  'You are working unattended in a git worktree of your own. When you finish, your changes are committed, checked, and reviewed by another agent who sees the diff and not your reasoning.';

const MEND_THE_CAUSE = 'Find the cause and mend it. Do not delete, skip or weaken a test or a check to make it pass.';

function openFindings(run: RunRecord): BriefText {
  const findings = run.review.findings
    .filter(
      (finding) => isUnsettled(finding) && finding.lens !== 'plan' && finding.task === (currentPiece(run)?.id ?? null),
    )
    .map((finding) => findingText(run, finding));
  const advice =
    'Deal with every blocking finding, and the others where that is cheap. If one is mistaken, leave the code alone and dispute it with evidence. Reply to each in your report; only a reviewer can close one.';
  return findings.length > 0 && paragraphs('Open findings:', bullets(findings), advice);
}

/** Several reviewers of a pull request can ask for changes at one reading. */
const pendingRevisions = ({ operator: { revisions } }: RunRecord): Revision[] =>
  revisions.filter(({ at }) => at === revisions.at(-1)?.at);

function undoneAttempt({ retrying }: Assignment): BriefText {
  return (
    retrying &&
    paragraphs(`An earlier attempt was undone. ${retrying.detail}.`, retrying.output !== '' && fenced(retrying.output))
  );
}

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

function request(run: RunRecord, assignment: Assignment): BriefText {
  const [round, revision, failure] = [
    run.review.rounds.at(-1),
    run.operator.revisions.at(-1),
    firstFailure(checksAtHead(run)),
  ];
  const pending = pendingRevisions(run);
  switch (assignment.cause) {
    case 'task':
      return undoneAttempt(assignment);
    case 'checks':
      return paragraphs(
        failure ? `The check \`${failure.command}\` fails. The end of its output:` : 'A check failed.',
        failure && fenced(failure.output),
        MEND_THE_CAUSE,
      );
    case 'hook':
      return paragraphs(
        "The repository's commit hook refused your changes, which are still in the worktree. It said:",
        fenced(run.work.uncommitted?.output ?? ''),
        MEND_THE_CAUSE,
      );
    case 'guard':
      return paragraphs(
        'Your changes were not committed, and are still in the worktree. These files may not go into a commit as they are:',
        fenced(run.work.uncommitted?.output ?? ''),
        'Have code read a secret from the environment or from a file that git ignores, and use made-up values in tests and docs. Do not encode or split a secret to get it past this. Delete a huge file, or add it to `.gitignore`; if the task needs it and the repository uses Git LFS, track it there. Keep the rest of the work.',
      );
    case 'push':
      return paragraphs(
        "The checks and the review pass, but the repository's pre-push hook refused the branch. It said:",
        fenced(refusedPush(run)?.output ?? run.work.uncommitted?.output ?? ''),
        MEND_THE_CAUSE,
        'Change only files. The commits that were refused are replaced for you.',
      );
    case 'ci':
      return paragraphs(
        "The checks pass here, but the pull request's own fail. Their output:",
        fenced(run.forge.pullRequest?.ciOutput ?? ''),
        MEND_THE_CAUSE,
      );
    case 'conflict':
      return paragraphs(
        'Other work has been merged into this worktree, and these files conflict:',
        bullets(run.merge.conflicts),
        'Edit them so that both changes do what they were meant to, and remove every conflict marker. Do not abort the merge; it is concluded for you.',
        'A binary file, or one that a side deleted or moved, shows no markers. Decide on each: write it, delete it, or `touch` it to keep it as it is.',
        run.work.uncommitted?.status === 'unresolved' ? fenced(run.work.uncommitted.output) : null,
      );
    case 'review':
      return paragraphs(
        round && `The ${round.lens} review asked for changes.`,
        round &&
          bullets(
            reviewsOf(run, round)
              .filter((review) => saysWhy(review) && !isOverruled(run, review))
              .map((review) => reviewText(run, review)),
          ),
        openFindings(run),
      );
    case 'revision':
      return paragraphs(
        revision?.question && `The agent before you stopped to ask: ${revision.question}`,
        'The operator says:',
        ...pending.map(revisionText),
        'Do that, and finish whatever is due now and still undone.',
        failure && paragraphs(`The check \`${failure.command}\` also fails:`, fenced(failure.output)),
        openFindings(run),
      );
  }
}

function earlierWork({ work: { uncommitted } }: RunRecord, { cause, from }: Assignment, head: string): BriefText {
  const wasRefused = uncommitted?.status === 'refused' || uncommitted?.status === 'rejected';
  if (wasRefused && cause !== 'guard' && cause !== 'hook') {
    return paragraphs(
      'The worktree holds earlier work whose commit was refused. Go on from there, and mend this too:',
      fenced(uncommitted.output),
    );
  }
  return (
    !wasRefused &&
    head !== from &&
    'An earlier call began on this and was cut short. Its work is committed; go on from there.'
  );
}

function rules(run: RunRecord): BriefText {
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

const REPORT = section(
  'Your report',
  'End your answer with one JSON object in this form. Leave out what does not apply.',
  fenced(`{
  "status": "done" or "blocked",
  "summary": "what you changed and how you checked it",
  "question": "only when blocked: the one thing you need to know",
  "concerns": ["what a reviewer should look at closely"],
  "replies": [{ "id": "a finding's id", "action": "fixed" or "disputed", "note": "how, or why" }]
}`),
);

export function writerBrief(run: RunRecord, { order, head }: AgentStep, evidence: Evidence): Brief {
  const assignment = run.work.assignment ?? {
    role: 'implement',
    cause: 'task',
    lens: null,
    task: null,
    escalated: false,
    from: head,
    retrying: null,
  };
  const diff = evidence.diff && presentDiff(evidence.diff, DIFF_LIMIT_BYTES);
  const earlierRevisions =
    assignment.cause === 'revision'
      ? run.operator.revisions.slice(0, -pendingRevisions(run).length)
      : run.operator.revisions;
  const background = paragraphs(
    OPENING,
    assignment.escalated &&
      'Earlier attempts did not get this through. Question their approach instead of patching it once more.',
    taskSections(run),
    pieceSection(run, assignment.task),
    section('The work so far', diff?.text),
    run.checks.verification?.head === head && checkResults(run),
    roundHistory(run, false),
  );
  const text = paragraphs(
    `# ${assignment.role === 'write_tests' ? 'Write failing tests' : HEADINGS[assignment.cause]}`,
    order.resume ? `You are going on with your work on "${run.title}".` : background,
    // A resumed conversation knows only the spec that it began with.
    order.resume && run.operator.revisions.some(({ spec }) => spec) && section('The specification', run.plan.spec),
    waivedSection(run, 'Change nothing because of them, even where a review asks for it.'),
    laterInstructions(
      earlierRevisions,
      run.operator.steers,
      run.operator.revisions.map(({ message }) => message),
    ),
    section('What to do now', request(run, assignment), earlierWork(run, assignment, head)),
    rules(run),
    REPORT,
  );
  return { text, omitted: diff?.omitted ?? 'nothing' };
}
