import type { QuestionReason, RunSummary } from '@countersign/shared';

export type EvidenceKind =
  'dispute' | 'readiness' | 'plan' | 'agentMessage' | 'output' | 'attempts' | 'agents' | 'dependencies' | 'spending';

interface Question {
  /** Shown in place of the run's `detail`, where that would only repeat the evidence. */
  lead?: string;
  evidence: EvidenceKind[];
}

const QUESTIONS: Record<QuestionReason, Question> = {
  review_ceiling: { evidence: ['dispute'] },
  approval_required: { evidence: ['readiness'] },
  plan_approval: { evidence: ['plan'] },
  checks_failing: { evidence: ['output'] },
  no_verdict: {
    lead: 'Nothing is approved until a reviewer answers, or you vouch for the commit.',
    evidence: ['attempts', 'output'],
  },
  no_reviewer: { evidence: ['agents'] },
  base_failing: { evidence: ['output'] },
  dependency_failed: { evidence: ['dependencies'] },
  dependency_rejected: { evidence: ['dependencies'] },
  revision_unchanged: {
    lead: 'The writer was asked for a revision, and left the commit as it was.',
    evidence: ['agentMessage'],
  },
  actions_open: { evidence: ['agentMessage'] },
  agent_blocked: { lead: 'It stopped rather than guess. What it wrote so far is kept.', evidence: ['agentMessage'] },
  no_change: { lead: 'It finished, but the branch is the same as its base.', evidence: ['agentMessage'] },
  budget: { evidence: ['spending'] },
  setup_failed: { evidence: ['output'] },
  verify_error: { evidence: ['output'] },
  agent_failed: { evidence: ['attempts', 'output'] },
  providers_unavailable: {
    lead: 'Mend the login, billing or installation of one of them, then resume.',
    evidence: ['agents'],
  },
  commit_failed: { lead: 'It is kept in the worktree, and nothing is lost.', evidence: ['output'] },
  unsafe_history: { evidence: ['output'] },
  submodule_work: { evidence: ['output'] },
  delivery_failed: { evidence: ['output'] },
  machine_fault: { evidence: [] },
  internal_error: { evidence: ['output'] },
};

/** What the run asks of an operator, if anything. */
export function questionOf({ state, reason, noSandbox }: RunSummary): Question | null {
  if (state !== 'needs_operator' || reason === null || !(reason in QUESTIONS)) return null;
  return noSandbox ? { evidence: [] } : QUESTIONS[reason as QuestionReason];
}
