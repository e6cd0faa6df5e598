import { currentPiece } from '../model/pieces.ts';
import type { Assignment, RunRecord } from '../model/run.ts';
import type { AgentStep } from '../model/steps.ts';
import { wasTakenOverSinceWriter } from '../policy/agents/writers.ts';
import { disputesOf } from '../policy/plans/test-disputes.ts';
import { commitMessageSection } from './commit-message.ts';
import { DIFF_LIMIT_BYTES, presentDiff } from './diff.ts';
import type { Brief, Evidence } from './evidence.ts';
import { checkLogNotice } from './failed-check.ts';
import { handoffsForWriters } from './handoffs.ts';
import { houseRulesForWriters } from './house-rules.ts';
import { lessonsSection } from './lessons.ts';
import { paragraphs, section } from './markdown.ts';
import { earlierRulings, roundToAnswer } from './objections.ts';
import { pieceSection } from './plan-sections.ts';
import { reproductionsToMend } from './reproductions.ts';
import {
  checkResults,
  DATA_WARNING,
  laterInstructions,
  roundHistory,
  taskSections,
  waivedSection,
} from './sections.ts';
import { reportSection } from './writer-report.ts';
import { pendingRevisions, requestSection } from './writer-request.ts';
import { rulesSection } from './writer-rules.ts';

const HEADINGS: Record<Assignment['cause'], string> = {
  task: 'Implement a task',
  checks: 'Make the checks pass',
  conflict: 'Resolve a merge conflict',
  ci: "Make the pull request's checks pass",
  guard: 'Take out what must not be committed',
  push: 'Satisfy the pre-push hook',
  hook: 'Satisfy the commit hook',
  actions: 'Finish what was left for later',
  review: 'Answer a review',
  revision: "Make the operator's changes",
};

const OPENING =
  'You are working unattended in a git worktree of your own. When you finish, your changes are committed, checked, and reviewed by another agent who sees the diff and not your reasoning.';

const AFTER_TAKEOVER =
  'An operator has had this worktree, and may have changed the work by hand. Keep what they did, unless what is due now requires otherwise.';

function headingOf(run: RunRecord, { role, cause }: Assignment): string {
  if (role !== 'write_tests') return HEADINGS[cause];
  return disputesOf(currentPiece(run)) > 0 ? 'Look again at disputed tests' : 'Write failing tests';
}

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
    wasTakenOverSinceWriter(run) && AFTER_TAKEOVER,
    DATA_WARNING,
    taskSections(run),
    houseRulesForWriters(run, evidence),
    lessonsSection(evidence),
    pieceSection(run, assignment.task),
    section('The work so far', diff?.text),
    assignment.cause !== 'conflict' && run.checks.verification?.head === head && checkResults(run),
    roundHistory(run, false, roundToAnswer(run)),
  );
  const text = paragraphs(
    `# ${headingOf(run, assignment)}`,
    order.resume ? `You are going on with your work on "${run.title}".` : background,
    // A resumed conversation knows only the spec that it began with.
    order.resume && run.operator.revisions.some(({ spec }) => spec) && section('The specification', run.plan.spec),
    earlierRulings(run),
    waivedSection(run, 'Change nothing because of them, even where a review asks for it.'),
    laterInstructions(
      earlierRevisions,
      run.operator.steers,
      run.operator.revisions.map(({ message }) => message),
    ),
    handoffsForWriters(run),
    requestSection(run, assignment, head, evidence),
    checkLogNotice(evidence),
    reproductionsToMend(run),
    rulesSection(run),
    commitMessageSection(run, { isResumed: order.resume !== null }),
    reportSection(run),
  );
  return { text, omitted: diff?.omitted ?? 'nothing' };
}
