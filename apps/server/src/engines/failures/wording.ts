import { Exit } from '@countersign/shared';
import type { z } from 'zod';

export const FailureClass = Exit.extract([
  'transient',
  'quota',
  'auth',
  'billing',
  'unknown_model',
  'not_installed',
  'context_overflow',
  'crashed',
]);
export type FailureClass = z.infer<typeof FailureClass>;

/** The first match wins, so the particular stands before the general. */
const WORDINGS: [FailureClass, RegExp][] = [
  ['transient', /not your usage limit|temporarily limiting/],
  [
    'context_overflow',
    /prompt is too long|ran out of room|context[ _](length|window|size)[ _](is |was |has been )?(exceeded|full)/,
  ],
  ['context_overflow', /exceeds? (the |its )?(model's |available |maximum )*context|maximum (context|prompt) length/],
  ['context_overflow', /input (token count.{0,40}exceeds|is too long)|request_too_large/],
  [
    'quota',
    /(hit|reached|exceeded) your [\w .-]{0,30}(usage|session|hourly|daily|weekly|monthly|hour) limit|hit your (\w+ )?limit/,
  ],
  [
    'quota',
    /usage[ _]limits?[ _](reached|exceeded|has been reached)|(session|daily|weekly|monthly|hour|opus|sonnet) limit (reached|exceeded)/,
  ],
  [
    'quota',
    /exhausted your (\w+ )?(capacity|quota)|quota will reset|account's rate limit|api usage limits|out of (extra )?usage/,
  ],
  [
    'billing',
    /credit balance|out of credits|insufficient[ _](quota|credits?|funds|balance)|payment (is )?required|no credits/,
  ],
  [
    'billing',
    /billing|spend(ing)? (limit|cap)|(add|buy|purchase) (more )?(credits|funds)|credits? (are |is )?(depleted|exhausted)/,
  ],
  ['transient', /(per|a) minute|\b[rt]pm\b/],
  [
    'quota',
    /quota.{0,20}(exceeded|exhausted|reached)|(exceeded|out of) (your |the )?(current )?quota|per[ -]day|usage limit/,
  ],
  ['unknown_model', /model_not_found|(unknown|invalid|unsupported|no such) model|issue with the selected model/],
  [
    'unknown_model',
    /\bmodels?\b.{0,80}(not found|does not exist|not supported)|not_found_error.{0,30}model|access to (the )?model/,
  ],
  [
    'auth',
    /not (logged|signed) in|\/login|(log|sign) ?in again|please (log|sign) ?in|login (is )?(required|expired)|unauthori[sz]ed|unauthenticated/,
  ],
  [
    'auth',
    /(invalid|incorrect|missing|no|expired)[ _](x-)?(api[ _-]?key|(authentication )?credentials|bearer)|api[ _-]?key.{0,30}(invalid|not valid|expired|missing|not set|revoked)/,
  ],
  [
    'auth',
    /authentication[ _](error|failed|required)|failed to authenticate|(access|refresh|oauth|auth\w*) token.{0,40}(expired|revoked|refreshed|invalid|already used)|invalid_grant/,
  ],
  [
    'auth',
    /ineligibletier|no longer supported for|(missing environment variable|must specify).{0,40}key|set an auth method|(organization|account) has been (disabled|suspended|deactivated)/,
  ],
  [
    'transient',
    /overloaded|(at|no) capacity|high demand|rate[ _-]?limit|too many requests|resource.{0,10}exhausted|temporarily unavailable/,
  ],
  [
    'transient',
    /internal (server )?error|server(-side)?[ _](error|issue|had an error)|service unavailable|bad gateway|gateway time-?out/,
  ],
  [
    'transient',
    /stream (disconnected|closed|ended)|connection (error|failed|refused|reset|dropped|closed)|fetch failed|socket hang up|network error|waiting for network/,
  ],
  ['transient', /\b(econn(refused|reset)|etimedout|enotfound|eai_again)\b|request timed out|(^|error: )terminated\]?$/],
];

/** A bare number may be a line or a count, so a status needs a word before it or the start of the message. */
const STATUS =
  /(?:^|\b(?:status(?:[ _]code)?|http(?:\/[\d.]+)?|api error|error(?: code)?|code)["':= (]{1,4})([45]\d\d)\b(?![.:]\d)/;

const NAMES_A_MODEL =
  /\b(this|selected|that) model\b|\b(for|to) (the )?model\b|\bmodel: |per.?model|\b(opus|sonnet|haiku|fable)\b[\w .-]{0,20}limit|(limit|quota) (reached |exceeded )?(for|on) (claude|gpt|gemini|opus|sonnet|haiku|fable|o\d)/;

const plain = (message: string): string => message.toLowerCase().replace(/[‘’]/g, "'").replace(/\s+/g, ' ').trim();

export function classOfStatus(status: number | undefined): FailureClass | null {
  if (status === undefined) return null;
  if (status === 401 || status === 403) return 'auth';
  if (status === 402) return 'billing';
  if (status === 413) return 'context_overflow';
  return status === 408 || status === 429 || status >= 500 ? 'transient' : null;
}

/** Only for the text of an error: ordinary output may talk about any of these. */
export function classOfWording(message: string): FailureClass | null {
  const text = plain(message);
  const worded = WORDINGS.find(([, pattern]) => pattern.test(text))?.[0];
  const status = STATUS.exec(text)?.[1];
  return worded ?? classOfStatus(status ? Number(status) : undefined);
}

export function namesOneModel(message: string, model: string | undefined): boolean {
  const text = plain(message);
  return (
    NAMES_A_MODEL.test(text) ||
    (model !== undefined && text.split(/[^\w./:-]+|[.:](?: |$)/).includes(model.toLowerCase()))
  );
}

export const saysConversationIsGone = (message: string): boolean =>
  /\b(no|unknown|invalid) (such |previous )?(conversation|session|rollout|thread)|\b(conversation|session|thread)\b.{0,60}(not found|expired|does not exist|no longer exists)|error resuming/.test(
    plain(message),
  );
