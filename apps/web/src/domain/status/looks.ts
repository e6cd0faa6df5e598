import type {
  Adjudication,
  AgentStatus,
  CheckStatus,
  Exit,
  Finding,
  RunState,
  StoredEvent,
  Verdict,
} from '@countersign/shared';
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
import type { Look } from '../../ui/badge.tsx';

export const GOOD: Look = { tone: 'good', icon: CircleCheck };
export const BAD: Look = { tone: 'bad', icon: CircleX };
export const LIVE: Look = { tone: 'accent', icon: CircleDot };
export const PASSED_OVER: Look = { tone: 'neutral', icon: CircleMinus };
export const WARNING: Look = { tone: 'warn', icon: TriangleAlert };
export const ESCALATED: Look = { tone: 'accent', icon: ChevronsUp };
export const FELL_BACK: Look = { tone: 'warn', icon: ArrowRightLeft };
export const CLEARED: Look = { tone: 'good', icon: Stamp };

export const STATE_LOOKS: Record<RunState, Look> = {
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

export const CHECK_LOOKS: Record<CheckStatus, Look> = {
  passed: GOOD,
  failed: BAD,
  error: WARNING,
  skipped: PASSED_OVER,
};

export const VERDICT_LOOKS: Record<Verdict, Look> = {
  approve: GOOD,
  changes_required: { tone: 'warn', icon: FileDiff },
};

export const AGENT_LOOKS: Record<AgentStatus, Look> = {
  ready: GOOD,
  cooling_down: { tone: 'warn', icon: Clock },
  unavailable: BAD,
};

export const FINDING_LOOKS: Record<Finding['status'], Look> = {
  open: { tone: 'warn', icon: CircleDot },
  proposed: { tone: 'accent', icon: MessageSquareReply },
  resolved: GOOD,
  accepted: { tone: 'neutral', icon: Stamp },
  advisory: { tone: 'neutral', icon: Info },
};

export function outcomeLook(outcome: Adjudication['outcome']): Look {
  if (outcome === 'cleared') return { tone: 'good', icon: Scale };
  return { tone: outcome === 'rejected' ? 'bad' : 'warn', icon: Scale };
}

export function exitLook(exit: Exit | null): Look {
  if (exit === null) return LIVE;
  if (exit === 'completed') return GOOD;
  return exit === 'stopped' || exit === 'interrupted' ? STATE_LOOKS.stopped : BAD;
}

export function eventLook(event: StoredEvent): Look {
  switch (event.type) {
    case 'state_change':
      return STATE_LOOKS[event.to];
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
      return CHECK_LOOKS[event.status];
    case 'review_decision':
      return VERDICT_LOOKS[event.verdict];
    case 'adjudication':
      return outcomeLook(event.outcome);
    case 'clearance':
      return CLEARED;
    case 'cost_check':
      return { tone: 'warn', icon: Coins };
    case 'agent_status':
      return AGENT_LOOKS[event.status];
    case 'operator_action':
    case 'intake':
      return { tone: 'neutral', icon: User };
  }
}
