import type { Stage, Tier } from '@countersign/shared';
import type { z } from 'zod';
import type { Brief, Evidence, EvidenceWanted } from '../briefs/evidence.ts';
import type { Recorder } from '../decision/flow.ts';
import type { RunRecord } from '../model/run.ts';
import type { AgentStep, AnswerDefect } from '../model/steps.ts';
import type { AgentListKey } from '../policy/agents/named-agents.ts';

/** All that sets one role's calls apart. Retries, repairs, fallback and budgets are the same for every role. */
export interface Duty {
  /** What the run shows while the call is live. */
  stage: Stage;

  /** Who may be called, best first. */
  candidates(c: Recorder): string[];
  /** The setting with which a run can name them itself. */
  namedBy?: AgentListKey;
  /** The tier that an agent in both tiers counts as. */
  tier(run: RunRecord): Tier;
  /** Past this many turns the call has failed, whatever the run's budget allows. */
  maxTurns?: number;

  /** What must be read from git before the brief can be written. */
  evidenceWanted(run: RunRecord, step: AgentStep): EvidenceWanted;
  brief(run: RunRecord, step: AgentStep, evidence: Evidence): Brief;
  /** For CLIs that can enforce an answer's form. Their strict modes want every property required, and no others. */
  answerSchema: z.ZodType | null;

  /**
   * Turns the answer into facts, or says why it cannot be used. It is called once, when the step's result arrives,
   * even if an operator has stopped or redirected the run meanwhile.
   */
  recordAnswer(c: Recorder, step: AgentStep, answer: string): AnswerDefect | null;
  /** Called when files changed during a read-only call. By default the agent is asked again; a duty can record an outcome instead. */
  recordTampering?(c: Recorder, step: AgentStep): null;
  /** How many unusable answers one agent may give. */
  maxUnusableAnswers(run: RunRecord): number;
  /** Whether the next candidate is asked once an agent has given that many. */
  asksNextCandidate: boolean;
}
