// Fixes for what refuses a head after the gate: the pre-push hook, and the forge's checks.

import type { Recorder } from '../decision/flow.ts';
import type { RunRecord } from '../model/run.ts';
import { escalate } from './agents/escalation.ts';
import { assign } from './assignments.ts';
import { noteRetry } from './notes.ts';
import { fixLimit } from './rounds.ts';

/** The forge's checks of the head fail, or have yet to pass. */
export const forgeChecksAreOpen = ({ head, forge: { pullRequest } }: RunRecord): boolean =>
  pullRequest?.head === head && (pullRequest.ci === 'failed' || pullRequest.ci === 'pending');

export const deliveryFixesLeft = (run: RunRecord): number => fixLimit(run) - run.forge.ciFixes;

export function assignDeliveryFix(c: Recorder, cause: 'ci' | 'push', problem: string): void {
  noteRetry(c, 'checks_failed', null, `${problem}.`);
  const isLast = deliveryFixesLeft(c.run) === 1;
  assign(c, { role: 'fix', cause, escalated: isLast && escalate(c, 'This is the last fix attempt') });
}
