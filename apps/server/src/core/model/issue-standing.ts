import type { RunState } from '@countersign/shared';
import type { RunRecord } from './run.ts';

/** What the issue that a run came from shows of it. */
export type IssueStanding = NonNullable<RunRecord['forge']['issueStanding']>;

export interface StandingChange {
  from: IssueStanding | null;
  to: IssueStanding;
}

export function issueStandingOf({ operator }: RunRecord, state: RunState): IssueStanding {
  if (state === 'ready' || state === 'merged') return 'done';
  if (state === 'rejected' || operator.archived) return 'abandoned';
  return state === 'needs_operator' || state === 'paused' || state === 'stopped' ? 'needs_someone' : 'working';
}
