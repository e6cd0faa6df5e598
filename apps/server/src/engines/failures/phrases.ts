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

/** What providers and CLIs say, in lower case. The first match wins, so specific phrases come before general ones. */
export const PHRASES: [FailureClass, RegExp[]][] = [
  ['crashed', [/disk quota|no space left/]],
  ['transient', [/not your usage limit|temporarily limiting/]],
  [
    'context_overflow',
    [
      /(prompt|input) is too long|ran out of room|request_too_large/,
      /context[ _](length|window|size)[ _](is |was |has been )?(exceeded|full)/,
      /exceeds? (the |its )?(model's |available |maximum )*context/,
      /maximum (context|prompt) length|input token count.{0,40}exceeds/,
    ],
  ],
  [
    // These come before `billing`, because such messages often go on to offer credits for sale.
    'quota',
    [
      /(hit|reached|exceeded) your [\w .-]{0,30}(usage|session|hourly|daily|weekly|monthly|hour) limit/,
      /hit your (\w+ )?limit|account's rate limit|api usage limits|out of (extra )?usage/,
      /usage[ _]limits?[ _](reached|exceeded|has been reached)/,
      /(session|daily|weekly|monthly|hour|opus|sonnet) limit (reached|exceeded|exhausted)/,
      /exhausted your (\w+ )?(capacity|quota)|quota will reset/,
    ],
  ],
  [
    'billing',
    [
      /credit balance|(out of|no) credits|credits? (are |is )?(depleted|exhausted)/,
      /insufficient[ _](quota|credits?|funds|balance)|(add|buy|purchase) (more )?(credits|funds)/,
      /billing|payment (is )?required|spend(ing)? (limit|cap)/,
    ],
  ],
  ['transient', [/per min(ute)?\b|\b[rt]pm\b/]],
  [
    'quota',
    [
      /quota.{0,20}(exceeded|exhausted|reached)|(exceeded|out of) (your |the )?(current )?quota/,
      /limit.{0,80}per[ -]day|usage limit/,
    ],
  ],
  [
    'unknown_model',
    [
      /model_not_found|(unknown|invalid|unsupported|no such) model|issue with the selected model/,
      /\bmodels?\b.{0,80}(not found|does not exist|not supported)/,
      /not_found_error.{0,30}model|access to (the )?model/,
    ],
  ],
  [
    'auth',
    [
      /not (logged|signed) in|(^| )\/login|(log|sign) ?in again|please (log|sign) ?in|login (is )?(required|expired)/,
      /unauthori[sz]ed|unauthenticated|authentication[ _](error|failed|required)|failed to authenticate/,
      /(invalid|incorrect|missing|no|expired)[ _](x-)?(api[ _-]?key|(authentication )?credentials|bearer)/,
      /api[ _-]?key.{0,30}(invalid|not valid|expired|missing|not set|revoked)/,
      /(access|refresh|o?auth\w*) token.{0,40}(expired|revoked|refreshed|invalid|already used)|invalid_grant/,
      /(missing environment variable|must specify).{0,40}key|set an auth method/,
      /ineligibletier|client is no longer supported|(organization|account) has been (disabled|suspended|deactivated)/,
    ],
  ],
  [
    'transient',
    [
      /overloaded|(at|no) capacity|high demand|rate[ _-]?limit|too many requests|resource.{0,10}exhausted/,
      /internal (server )?error|server(-side)?[ _](error|issue|had an error)/,
      /(service|temporarily) unavailable|bad gateway|text file busy/,
    ],
  ],
];
