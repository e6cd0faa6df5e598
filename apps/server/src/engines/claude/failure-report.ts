import type { FailureReport } from '../failures/classify.ts';
import type { FailureClass } from '../failures/phrases.ts';
import type { ClaudeResult, RateLimit } from './events.ts';

/** `rate_limit` and `invalid_request` are left out: each covers several classes, which only the words tell apart. */
const CLASSES = new Map<string | undefined, FailureClass>([
  ['usage_limit_reached', 'quota'],
  ['prompt_too_long', 'context_overflow'],
  ['authentication_failed', 'auth'],
  ['no_credential', 'auth'],
  ['billing_error', 'billing'],
  ['model_not_found', 'unknown_model'],
  ['server_error', 'transient'],
]);

/** `error` is that of the message before the result; `limit` is the latest rate limit event. */
export function failureReportOf(
  result: ClaudeResult,
  error: string | undefined,
  limit: RateLimit | null,
): FailureReport {
  const rejection =
    limit?.status === 'rejected' && (error === 'rate_limit' || result.api_error_status === 429) ? limit : null;
  const stated = CLASSES.get(result.api_error) ?? CLASSES.get(result.terminal_reason) ?? CLASSES.get(error);
  return {
    message: result.result || result.errors.join('\n') || result.subtype,
    class: stated ?? (rejection ? 'quota' : undefined),
    status: result.api_error_status,
    resetAt: rejection?.resetsAt && rejection.resetsAt * 1000,
    modelOnly: /opus|sonnet|haiku|fable/.test(rejection?.rateLimitType ?? '') || undefined,
  };
}
