import type { Action, QuestionReason, RunSummary } from '@countersign/shared';

export type Evidence =
  'dispute' | 'readiness' | 'plan' | 'words' | 'output' | 'attempts' | 'agents' | 'dependencies' | 'spending';

interface Question {
  /** Said in place of the engine's sentence, where that would only repeat the evidence. */
  lead?: string;
  evidence: Evidence[];
  /** What each way on leads to. Only those that the run allows now are offered. */
  ways: Partial<Record<Action, string>>;
}

const RECONFIGURE = 'Change the settings, then try again.';
const ADD_REVIEWER = 'Read the settings again, say after adding an agent or relaxing who may review.';
const CLEAR_UNREVIEWED = 'Vouch for this commit yourself. It becomes ready with no reviewer’s verdict.';
const OWN_FINDINGS = 'Send your own findings to the writer. This costs no round.';

const REJECT = 'End the run for good. Its branch is kept.';

const QUESTIONS: Record<QuestionReason, Question> = {
  review_ceiling: {
    evidence: ['dispute'],
    ways: {
      clear: 'Accept the open findings on the record. This commit becomes ready.',
      'approve-plan': 'Accept the plan with its open findings. Work on its tasks starts.',
      extend: 'Allow more rounds. The writer reworks, and review goes on.',
      revise: OWN_FINDINGS,
      resume: 'Ask an adjudicator again, since none could run.',
    },
  },
  approval_required: {
    evidence: ['readiness'],
    ways: { clear: 'Countersign this commit. It becomes ready.', revise: OWN_FINDINGS },
  },
  plan_approval: {
    evidence: ['plan'],
    ways: {
      'approve-plan': 'Work on its tasks starts.',
      revise: 'Say what to change. The plan is revised and reviewed again.',
    },
  },
  checks_failing: {
    evidence: ['output'],
    ways: {
      extend: 'Allow more fix attempts.',
      revise: 'Tell the writer what you see in the output.',
      reconfigure: 'Change the checks, and run them again.',
      clear: 'Waive the failing checks on the record, with or without review.',
    },
  },
  no_verdict: {
    lead: 'Nothing is approved until a reviewer answers, or you vouch for the commit.',
    evidence: ['attempts', 'output'],
    ways: { resume: 'Ask the reviewers again. No round was used.', reconfigure: ADD_REVIEWER, clear: CLEAR_UNREVIEWED },
  },
  no_reviewer: {
    evidence: ['agents'],
    ways: { resume: 'Look for a reviewer again.', reconfigure: ADD_REVIEWER, clear: CLEAR_UNREVIEWED },
  },
  base_failing: {
    evidence: ['output'],
    ways: {
      resume: 'Go on regardless. The writer will have to make this check pass too.',
      reconfigure: 'Change the checks, and run them again.',
    },
  },
  dependency_failed: {
    evidence: ['dependencies'],
    ways: { resume: 'Go on regardless, without the missing work.', reconfigure: RECONFIGURE },
  },
  agent_blocked: {
    lead: 'It stopped rather than guess. What it wrote so far is kept.',
    evidence: ['words'],
    ways: { revise: 'Answer the question. The writer goes on from where it stopped.' },
  },
  no_change: {
    lead: 'It finished, but the branch is the same as its base.',
    evidence: ['words'],
    ways: { revise: 'Say what is still to be done.', clear: 'Accept that there was nothing to do.' },
  },
  budget: { evidence: ['spending'], ways: { extend: 'Raise the limit. The run goes on from where it stopped.' } },
  setup_failed: {
    evidence: ['output'],
    ways: { resume: 'Run setup again as it is.', reconfigure: 'Change the setup commands, and run them again.' },
  },
  verify_error: {
    evidence: ['output'],
    ways: {
      resume: 'Run the check again, once its command is installed.',
      reconfigure: 'Change the checks, and run them again.',
    },
  },
  agent_failed: {
    evidence: ['attempts', 'output'],
    ways: {
      resume: 'Let the agents try again, from the work so far.',
      revise: 'Tell the writer how to get past this.',
      reconfigure: RECONFIGURE,
    },
  },
  providers_unavailable: {
    lead: 'Mend the login, billing or installation of one of them, then resume.',
    evidence: ['agents'],
    ways: {
      resume: 'Put these agents back to work, once their login or billing is mended.',
      reconfigure: 'Read the settings again, say after adding an agent.',
    },
  },
  commit_failed: {
    lead: 'It is kept in the worktree, and nothing is lost.',
    evidence: ['output'],
    ways: { resume: 'Try the commit again.', reconfigure: RECONFIGURE },
  },
  delivery_failed: {
    evidence: ['output'],
    ways: { resume: 'Try the delivery again.', reconfigure: 'Change how the run is delivered, then try again.' },
  },
  internal_error: {
    evidence: ['output'],
    ways: { resume: 'Try the same step again. No work was lost.', reconfigure: RECONFIGURE },
  },
};

/** What the run asks of an operator, if anything. */
export function questionOf({ state, reason }: RunSummary): Question | null {
  if (state !== 'needs_operator' || reason === null || !(reason in QUESTIONS)) return null;
  const question = QUESTIONS[reason as QuestionReason];
  return { ...question, ways: { ...question.ways, reject: REJECT } };
}
