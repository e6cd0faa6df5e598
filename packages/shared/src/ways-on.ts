import type { Action, QuestionReason } from './vocabulary.ts';

const RECONFIGURE = 'Change the settings, then try again.';
const CHANGE_CHECKS = 'Change the checks, and run them again.';
const ADD_REVIEWER = 'Read the settings again, say after adding an agent or relaxing who may review.';
const CLEAR_UNREVIEWED = 'Vouch for this commit yourself, with no reviewer’s verdict.';
const OWN_FINDINGS = 'Send your own findings to the writer. This costs no round.';

/**
 * The actions that answer each question, best first, with what each is for. What comes of one depends on the run, so
 * only its preview says that. Stop and reject answer any question, and are not listed.
 */
export const WAYS_ON: Record<QuestionReason, Partial<Record<Action, string>>> = {
  review_ceiling: {
    clear: 'Accept the open findings on the record.',
    'approve-plan': 'Accept the plan with its open findings.',
    extend: 'Allow more rounds of rework and review.',
    revise: OWN_FINDINGS,
    waive: 'Accept only the findings that you choose. Review goes on once none is left that blocks.',
    resume: 'Ask an adjudicator again, since none could run.',
  },
  approval_required: { clear: 'Countersign this commit.', revise: OWN_FINDINGS },
  plan_approval: {
    'approve-plan': 'Accept the plan, so that work on its tasks can start.',
    revise: 'Say what to change. The plan is revised and reviewed again.',
  },
  checks_failing: {
    extend: 'Allow more fix attempts.',
    revise: 'Tell the writer what you see in the output.',
    reconfigure: CHANGE_CHECKS,
    clear: 'Waive the failing checks on the record, with or without review.',
  },
  no_verdict: {
    resume: 'Ask the reviewers again. No round was used.',
    reconfigure: ADD_REVIEWER,
    clear: CLEAR_UNREVIEWED,
  },
  no_reviewer: { reconfigure: ADD_REVIEWER, resume: 'Look for a reviewer again.', clear: CLEAR_UNREVIEWED },
  base_failing: {
    resume:
      'Go on, from the base as it is now unless work has begun. If this check still fails there, the writer will have to make it pass too.',
    reconfigure: CHANGE_CHECKS,
  },
  dependency_failed: { resume: 'Go on regardless, without the missing work.', reconfigure: RECONFIGURE },
  dependency_rejected: { rerun: 'Start the task again as a new run, without the rejected work.' },
  agent_blocked: { revise: 'Answer the question. The writer goes on from where it stopped.' },
  no_change: { revise: 'Say what is still to be done.', clear: 'Accept that there was nothing to do.' },
  revision_unchanged: {
    revise: 'Say more exactly what to change.',
    resume: 'Accept that nothing needs to change.',
  },
  actions_open: {
    revise: 'Tell the writer how to deal with it.',
    resume: 'Give a reason to go on without it. The run is flagged.',
  },
  budget: { extend: 'Raise the limit, so that the run can go on from where it stopped.' },
  setup_failed: { resume: 'Run setup again as it is.', reconfigure: 'Change the setup commands, and run them again.' },
  verify_error: {
    resume: 'Run the check again, once its command is installed or its host allowed.',
    reconfigure: CHANGE_CHECKS,
  },
  agent_failed: {
    resume: 'Let the agents try again, from the work so far.',
    reconfigure: RECONFIGURE,
    revise: 'Tell the writer how to get past this.',
  },
  providers_unavailable: {
    resume: 'Put these agents back to work, once their login or billing is mended.',
    reconfigure: 'Name other agents for the run, or read the settings again after adding one.',
  },
  commit_failed: { resume: 'Try the commit again.', reconfigure: RECONFIGURE },
  submodule_work: {
    resume: 'Look again. A commit that you have pushed is taken in, and edits that are still there are left out.',
    revise: 'Tell the writer to undo it, or to do the work outside the submodule.',
  },
  unsafe_history: {
    resume: 'Look again, once you have rewritten the branch without it.',
    clear: 'Accept it on the record. It is delivered with the branch.',
  },
  delivery_failed: {
    resume: 'Try the delivery again.',
    reconfigure: 'Change how the run is delivered, then try again.',
  },
  machine_fault: { resume: 'Try the same step again now. No work was lost.', reconfigure: RECONFIGURE },
  internal_error: { resume: 'Try the same step again. No work was lost.', reconfigure: RECONFIGURE },
};

export const GIVING_UP = { action: 'reject', purpose: 'End the run for good. Its branch is kept.' } as const;

export const waysOn = (reason: QuestionReason): Action[] => Object.keys(WAYS_ON[reason]) as Action[];
