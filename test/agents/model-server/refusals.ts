// These imitate the providers' error bodies. They are not captures.

export const USAGE_LIMIT_SECONDS = 7200;

type Reply = [status: number, body: object, headers?: Record<string, string>];
type ByVendor = Record<'anthropic' | 'openai' | 'gemini', Reply>;

const anthropic = (type: string, message: string) => ({ type: 'error', error: { type, message } });
const openai = (type: string, code: string | null, message: string, more = {}) => ({
  error: { type, code, message, ...more },
});
const gemini = (code: number, status: string, message: string, details: object[] = []): Reply => [
  code,
  { error: { code, status, message, details } },
];
const detail = (type: string, fields: object) => ({ '@type': `type.googleapis.com/google.rpc.${type}`, ...fields });

function usageLimit(): ByVendor {
  const at = Math.floor(Date.now() / 1000) + USAGE_LIMIT_SECONDS;
  return {
    anthropic: [
      429,
      anthropic('rate_limit_error', "This request would exceed your account's rate limit. Please try again later."),
      {
        'retry-after': String(USAGE_LIMIT_SECONDS),
        'anthropic-ratelimit-unified-status': 'rejected',
        'anthropic-ratelimit-unified-reset': String(at),
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      },
    ],
    openai: [
      429,
      openai('usage_limit_reached', null, 'The usage limit has been reached', { plan_type: 'plus', resets_at: at }),
      {
        'x-codex-primary-used-percent': '100',
        'x-codex-primary-window-minutes': '300',
        'x-codex-primary-reset-at': String(at),
      },
    ],
    gemini: gemini(
      429,
      'RESOURCE_EXHAUSTED',
      'You have exhausted your capacity on this model. Your quota will reset after 2h0m0s.',
      [
        detail('ErrorInfo', { reason: 'QUOTA_EXHAUSTED', domain: 'cloudcode-pa.googleapis.com' }),
        detail('RetryInfo', { retryDelay: `${USAGE_LIMIT_SECONDS}s` }),
      ],
    ),
  };
}

export const REFUSALS = {
  auth: () => ({
    anthropic: [401, anthropic('authentication_error', 'invalid x-api-key')],
    openai: [401, openai('invalid_request_error', 'invalid_api_key', 'Incorrect API key provided.')],
    gemini: gemini(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.'),
  }),
  'rate-limit': () => ({
    anthropic: [
      429,
      anthropic('rate_limit_error', 'This request would exceed your rate limit of 50 requests per minute.'),
      { 'retry-after': '1' },
    ],
    openai: [
      429,
      openai('requests', 'rate_limit_exceeded', 'Rate limit reached. Please try again in 1s.'),
      { 'retry-after': '1' },
    ],
    gemini: gemini(429, 'RESOURCE_EXHAUSTED', 'Resource has been exhausted.', [
      detail('RetryInfo', { retryDelay: '1s' }),
    ]),
  }),
  'usage-limit': usageLimit,
  billing: () => ({
    anthropic: [400, anthropic('invalid_request_error', 'Your credit balance is too low to access the Anthropic API.')],
    openai: [
      429,
      openai(
        'insufficient_quota',
        'insufficient_quota',
        'You exceeded your current quota, please check your plan and billing details.',
      ),
    ],
    gemini: gemini(403, 'PERMISSION_DENIED', 'This API method requires billing to be enabled.'),
  }),
  overload: () => ({
    anthropic: [529, anthropic('overloaded_error', 'Overloaded')],
    openai: [503, openai('server_error', 'server_is_overloaded', 'The server is overloaded.')],
    gemini: gemini(503, 'UNAVAILABLE', 'The model is overloaded. Please try again later.'),
  }),
  'unknown-model': () => ({
    anthropic: [404, anthropic('not_found_error', 'model: retired')],
    openai: [
      404,
      openai(
        'invalid_request_error',
        'model_not_found',
        'The model `retired` does not exist or you do not have access to it.',
      ),
    ],
    gemini: gemini(404, 'NOT_FOUND', 'models/retired is not found for API version v1beta.'),
  }),
  'context-overflow': () => ({
    anthropic: [400, anthropic('invalid_request_error', 'prompt is too long: 1250000 tokens > 1000000 maximum')],
    openai: [
      400,
      openai(
        'invalid_request_error',
        'context_length_exceeded',
        'Your input exceeds the context window of this model.',
      ),
    ],
    gemini: gemini(
      400,
      'INVALID_ARGUMENT',
      'The input token count (1250000) exceeds the maximum number of tokens allowed (1048576).',
    ),
  }),
} satisfies Record<string, () => ByVendor>;

export type Refusal = keyof typeof REFUSALS;
