import type { Agent } from '@countersign/shared';
import type { AgentWork } from '../../core/model/jobs.ts';

/** A writer's first call. */
export function workFor(agent: Agent, more: Partial<AgentWork> = {}): AgentWork {
  const head = more.head ?? 'c0ffee';
  return {
    kind: 'agent',
    agent,
    role: 'implement',
    lens: null,
    task: null,
    subject: head,
    head,
    brief: 'Create hello.txt.',
    resume: null,
    answerSchema: null,
    baselineModel: null,
    commit: { message: 'feat: greet', from: head, listChangesSince: head },
    statusFile: null,
    ...more,
  };
}

export const AS_REVIEWER = { role: 'review', lens: 'diff', commit: null } satisfies Partial<AgentWork>;
