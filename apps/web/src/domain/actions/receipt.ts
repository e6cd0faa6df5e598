import type { Action, ActionReceipt } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import { toast } from '../../ui/toasts.tsx';

/** These say only that the request was taken. What came of it is in the server's own sentences. */
const HEADINGS: Record<Action, string> = {
  stop: 'Stop accepted',
  extend: 'Extended',
  clear: 'Cleared',
  waive: 'Waived',
  revise: 'Message sent',
  reject: 'Rejected',
  pause: 'Paused',
  resume: 'Resumed',
  steer: 'Message sent',
  reconfigure: 'Reconfigured',
  rerun: 'Started again',
  'approve-plan': 'Plan approved',
  merge: 'Merge requested',
  archive: 'Archived',
  prioritize: 'Priority raised',
  answer: 'Answered',
  'take-over': 'Taken over',
  'hand-back': 'Handed back',
  'follow-up': 'Follow-up started',
};

const MOST_WARNINGS = 4;

/** For several runs there is room only for the warnings. */
function warningsOf(receipts: ActionReceipt[]): string[] {
  const warnings = receipts.flatMap(({ title, effect }) =>
    effect.flatMap(({ text, warns }) => (warns ? `${title}: ${text}` : [])),
  );
  const rest = warnings.length - MOST_WARNINGS;
  return rest > 0 ? [...warnings.slice(0, MOST_WARNINGS), `And ${plural(rest, 'more warning')}.`] : warnings;
}

export function showReceipt(action: Action, receipts: ActionReceipt[]): void {
  const [first, second] = receipts;
  if (!first) return;
  const warns = receipts.some(({ effect }) => effect.some((statement) => statement.warns));
  toast(
    `${HEADINGS[action]}: ${second ? plural(receipts.length, 'run') : first.title}`,
    warns ? 'warn' : 'good',
    second ? warningsOf(receipts) : first.effect.map(({ text }) => text),
  );
}
