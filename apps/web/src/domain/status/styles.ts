import type {
  Adjudication,
  AgentStatus,
  AgentView,
  CheckStatus,
  Exit,
  Finding,
  Review,
  RunState,
  RunSummary,
  StoredEvent,
  Verdict,
} from '@countersign/shared';
import { failedItsTest, isAdjudicator } from '@countersign/shared/wording';
import {
  ArrowRightLeft,
  Ban,
  ChevronsUp,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleMinus,
  CirclePause,
  CircleStop,
  CircleX,
  Clock,
  Coins,
  FileDiff,
  GitMerge,
  Info,
  MessageSquareReply,
  Scale,
  Stamp,
  TriangleAlert,
  User,
} from 'lucide-react';
import type { StatusStyle } from '../../ui/badge.tsx';

export const GOOD: StatusStyle = { tone: 'good', icon: CircleCheck };
export const BAD: StatusStyle = { tone: 'bad', icon: CircleX };
export const LIVE: StatusStyle = { tone: 'accent', icon: CircleDot };
export const SKIPPED: StatusStyle = { tone: 'neutral', icon: CircleMinus };
export const WARNING: StatusStyle = { tone: 'warn', icon: TriangleAlert };
export const ESCALATED: StatusStyle = { tone: 'accent', icon: ChevronsUp };
export const FELL_BACK: StatusStyle = { tone: 'warn', icon: ArrowRightLeft };
export const CLEARED: StatusStyle = { tone: 'good', icon: Stamp };

export const STATE_STYLES: Record<RunState, StatusStyle> = {
  queued: { tone: 'neutral', icon: CircleDashed },
  running: LIVE,
  waiting: { tone: 'neutral', icon: Clock },
  paused: { tone: 'neutral', icon: CirclePause },
  needs_operator: { tone: 'warn', icon: CircleAlert },
  ready: GOOD,
  merged: { tone: 'good', icon: GitMerge },
  stopped: { tone: 'neutral', icon: CircleStop },
  rejected: { tone: 'bad', icon: Ban },
};

export const runStyle = ({ state, takenBack }: RunSummary): StatusStyle => (takenBack ? WARNING : STATE_STYLES[state]);

export const CHECK_STYLES: Record<CheckStatus, StatusStyle> = {
  passed: GOOD,
  failed: BAD,
  error: WARNING,
  skipped: SKIPPED,
};

const VERDICT_STYLES: Record<Verdict, StatusStyle> = {
  approve: GOOD,
  changes_required: { tone: 'warn', icon: FileDiff },
};

const AGENT_STYLES: Record<AgentStatus, StatusStyle> = {
  ready: GOOD,
  cooling_down: { tone: 'warn', icon: Clock },
  unavailable: BAD,
};

export const agentStyle = (agent: Pick<AgentView, 'status' | 'cause'>): StatusStyle =>
  failedItsTest(agent) ? WARNING : AGENT_STYLES[agent.status];

export const FINDING_STYLES: Record<Finding['status'], StatusStyle> = {
  open: { tone: 'warn', icon: CircleDot },
  proposed: { tone: 'accent', icon: MessageSquareReply },
  resolved: GOOD,
  accepted: { tone: 'neutral', icon: Stamp },
  advisory: { tone: 'neutral', icon: Info },
};

export function reviewStyle({ verdict, voided, overruled }: Review): StatusStyle {
  if (voided) return SKIPPED;
  return overruled ? FINDING_STYLES.accepted : VERDICT_STYLES[verdict];
}

export function outcomeStyle(outcome: Adjudication['outcome']): StatusStyle {
  if (outcome === 'cleared') return { tone: 'good', icon: Scale };
  return { tone: outcome === 'rejected' ? 'bad' : 'warn', icon: Scale };
}

export function exitStyle(exit: Exit | null): StatusStyle {
  if (exit === null) return LIVE;
  if (exit === 'completed') return GOOD;
  return exit === 'stopped' || exit === 'interrupted' ? STATE_STYLES.stopped : BAD;
}

export function eventStyle(event: StoredEvent): StatusStyle {
  switch (event.type) {
    case 'state_change':
      return STATE_STYLES[event.to];
    case 'stage_change':
      return LIVE;
    case 'escalation':
      return ESCALATED;
    case 'fallback':
      return FELL_BACK;
    case 'escalation_unavailable':
    case 'fallback_unavailable':
      return WARNING;
    case 'verify_step':
      return CHECK_STYLES[event.status];
    case 'review_decision':
      return VERDICT_STYLES[event.verdict];
    case 'adjudication':
      return outcomeStyle(event.outcome);
    case 'clearance':
      return isAdjudicator(event.by) ? outcomeStyle('cleared') : CLEARED;
    case 'waiver':
      return FINDING_STYLES.accepted;
    case 'cost_check':
      return { tone: 'warn', icon: Coins };
    case 'agent_status':
      return agentStyle(event);
    case 'batch_rest':
      return event.asking.length > 0 || event.limitSpent ? STATE_STYLES.needs_operator : GOOD;
    case 'operator_action':
    case 'batch_limit':
    case 'lesson_decision':
    case 'intake':
    case 'machine_action':
      return { tone: 'neutral', icon: User };
  }
}
