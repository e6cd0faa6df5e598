import type { FailureReport } from '../failures/classify.ts';
import type { FailureClass } from '../failures/phrases.ts';
import { classOfWording } from '../failures/wording.ts';
import type { TurnError } from './events.ts';

const CLASSES = new Map<string, FailureClass>([
  ['contextWindowExceeded', 'context_overflow'],
  ['usageLimitExceeded', 'quota'],
  ['apiKeySpendLimitExceeded', 'billing'],
  ['projectSpendLimitExceeded', 'billing'],
  ['organizationSpendLimitExceeded', 'billing'],
  ['unauthorized', 'auth'],
  ['modelNotFound', 'unknown_model'],
  ['rateLimitExceeded', 'transient'],
  ['flexUnavailable', 'transient'],
  ['serverOverloaded', 'transient'],
  ['policyCapacityUnavailable', 'transient'],
  ['internalServerError', 'transient'],
]);

/** `resetAt` is when the account's exhausted limits renew, if Codex has said. */
export function failureReportOf(
  { message, additionalDetails, codexErrorInfo: info }: TurnError,
  resetAt?: number,
): FailureReport {
  const text =
    [message.replace(/^Reconnecting\.\.\. \d+\/\d+$/, ''), additionalDetails].filter(Boolean).join(': ') || message;
  if (typeof info === 'object') return { message: text, status: Object.values(info)[0]?.httpStatusCode };
  const stated = CLASSES.get(info ?? '');
  if (stated !== 'quota') return { message: text, class: stated };
  // Codex also reports an account that is out of credits as a usage limit.
  return classOfWording(text) === 'billing'
    ? { message: text, class: 'billing' }
    : { message: text, class: 'quota', resetAt };
}
