import type { Stage, Tier } from '@countersign/shared';
import type { Recorder } from '../engine/flow.ts';
import type { RunRecord } from '../model/run.ts';
import type { AgentStep, Defect } from '../model/steps.ts';

/** What sets one role's calls apart. Retries, repairs, fallback and budgets are the same for all. */
export interface Duty {
  stage: Stage;
  /** How often one agent may answer unusably. */
  answers(run: RunRecord): number;
  /** Whether the next candidate is asked after one has answered unusably too often. */
  secondOpinions: boolean;
  /** The tier that an agent in both tiers counts as. */
  tier(run: RunRecord): Tier;
  /** Who may be called, best first. */
  candidates(c: Recorder): string[];
  /** In place of asking again after the worktree changed under a reader. */
  afterTampering?(c: Recorder, step: AgentStep): null;
  /** Records what the answer says, or gives the reason why it cannot be taken. */
  hear(c: Recorder, step: AgentStep, answer: string): Defect | null;
}
