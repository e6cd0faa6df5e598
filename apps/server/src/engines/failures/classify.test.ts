import { expect, test } from 'vitest';
import { contextFor } from '../testing/calls.ts';
import { classify, failureReportAtExit } from './classify.ts';

const NOW = Date.parse('2026-07-20T12:00:00Z');
const failureOf = (failure, agent?) => classify(failure, contextFor('command', { agent }), NOW);

const MESSAGES = {
  quota: [
    "You've hit your limit · resets 10pm (America/New_York)",
    "You've hit your session limit · resets 2:30pm (Pacific/Auckland)",
    "You've hit your weekly limit · resets Oct 28, 2am (America/Denver)",
    '5-hour limit reached ∙ resets 3am',
    'Claude AI usage limit reached|1749924000',
    'You’ve hit your usage limit. Visit the settings to purchase more credits or try again at 11:31 PM.',
    '429 {"error":{"type":"usage_limit_reached","resets_in_seconds":600}}',
    'You have exhausted your capacity on this model. Your quota will reset after 8h44m7s.',
    'You have reached your specified API usage limits. You will regain access on 2026-08-01 at 00:00 UTC.',
    'You exceeded your current quota, please check your plan and billing details. Please retry in 3h2m.',
    'Rate limit reached. Please try again in 45 minutes.',
    'Rate limit exceeded: free-models-per-day',
    'Daily quota exceeded',
  ],
  transient: [
    'API Error: Server is temporarily limiting requests (not your usage limit)',
    'API Error: Repeated 529 Overloaded errors',
    'Selected model is at capacity.',
    'stream disconnected before completion',
    'No capacity available for model gemini-2.5-pro on the server',
    'Rate limit reached. Please try again in 20s.',
    'Rate limit reached on tokens per min (TPM). Please try again in 2s. Visit https://example.test/account/billing',
    "Quota exceeded for quota metric 'Requests' and limit 'Requests per minute'",
    'unexpected status 502',
    '503 upstream is restarting',
    'connect ECONNREFUSED 127.0.0.1:11434',
  ],
  billing: [
    'Credit balance is too low',
    'Your workspace is out of credits.',
    'Quota exceeded. Check your plan and billing details.',
    '402 Insufficient Balance',
  ],
  auth: [
    'Not logged in · Please run /login',
    'Invalid API key',
    'Your access token could not be refreshed because your refresh token was already used.',
    'IneligibleTierError: This client is no longer supported',
    'OAuth token has expired',
    'API key not valid. Please pass a valid API key.',
    'No API key found for anthropic.',
    'Missing environment variable: `OPENAI_API_KEY`.',
    '\u001b[31mHTTP 401\u001b[0m',
  ],
  unknown_model: [
    'Error: Model "retired" not found. Use --list-models to see available models.',
    "The 'gpt-5.5' model is not supported when using Codex with a ChatGPT account.",
  ],
  context_overflow: [
    "This model's maximum context length is 8192 tokens.",
    'the request exceeds the available context size',
  ],
  crashed: [
    'Segmentation fault',
    'Expected 429 rows but found 401',
    'Error: 500.5 is not an integer',
    "ENOENT: no such file or directory, open 'src/billing/login.ts'",
    "Cannot find module './models/user'",
    'Disk quota exceeded',
    '',
  ],
};

test.each(Object.entries(MESSAGES).flatMap(([exit, messages]) => messages.map((message) => [message, exit])))(
  '"%s" is %s',
  (message, exit) => expect(failureOf({ message }).exit).toBe(exit),
);

test.each([
  'API Error: Response stalled mid-stream. The response above may be incomplete.',
  'API Error: Stream idle timeout - partial response received',
  'API Error: The socket connection was closed unexpectedly. For more information, pass `verbose: true`',
  'Connection lost mid-response',
  'idle timeout waiting for SSE',
  'websocket closed by server before response.completed',
  'Request timed out.',
  'The model stream stalled',
  'The stream has been idle for 300s',
  'Stalled stream detected',
  'No data received for 120 seconds',
  'no chunks received',
  'Timed out while waiting for the response',
  'The server stopped responding',
  'The response was cut off',
  'Lost connection to the provider',
  'SocketError: other side closed',
  'Error [ERR_STREAM_PREMATURE_CLOSE]: Premature close',
  'UND_ERR_BODY_TIMEOUT',
  'HeadersTimeoutError: Headers Timeout Error',
  'TypeError: terminated',
  '[API Error: terminated]',
  'socket hang up',
  'The operation timed out.',
  'write EPIPE',
  '{"code":"stream_idle_timeout"}',
  'httpx.ReadTimeout',
  'peer closed connection without sending complete message body (incomplete chunked read)',
  'Server disconnected without sending a response.',
  'Remote end closed connection without response',
  'context deadline exceeded',
  'read tcp 10.0.0.2:5312: i/o timeout',
  'unexpected EOF',
  'http2: server sent GOAWAY',
  'error decoding response body',
  'upstream connect error or disconnect/reset before headers',
  'getaddrinfo EAI_AGAIN api.example.test',
  'Network is unreachable',
  'Connection error.',
  'api.example.com:443: connection refused',
])('"%s" is a lost connection, in an error event and on stderr', (message) => {
  expect(failureOf({ message }).exit).toBe('transient');
  expect(failureOf(failureReportAtExit({ code: 1, stderrTail: `working\n${message}\n` })).exit).toBe('transient');
});

test.each([
  'Test timed out in 5000ms.',
  'Command timed out after 120s',
  'AssertionError: expected the socket to be closed',
  'FAIL src/stream.test.ts > a stalled stream is retried',
  'not ok 3 - connection reset by peer',
  '--- FAIL: TestIdleTimeout: read timeout',
  'I fixed the stalled stream and the idle timeout.',
  'Added a retry for when the socket is closed.',
  '400 The stream timeout must be a number',
  'SyntaxError: unexpected EOF while parsing',
  'Unknown option --idle-timeout',
  'TypeError: socket.close is not a function',
  "Cannot read properties of undefined (reading 'stream')",
  'Invalid response format',
])('"%s" is no outage', (message) => {
  expect(failureOf({ message }).exit).toBe('crashed');
  expect(failureOf(failureReportAtExit({ code: 1, stderrTail: message })).exit).toBe('crashed');
});

test.each([
  '✗ answers 401 Unauthorized without a token',
  'I will now say that the usage limit reached its end.',
  'test_unauthorized (tests.test_api.Login) ... ok',
  'ERROR: test_socket_closed (tests.test_net.Pool)',
  'test net::rate_limit_resets ... FAILED',
  'tests/test_billing.py::test_insufficient_funds PASSED [ 50%]',
  '=== RUN   TestClient/rate_limit',
  'client_test.go:41: got 401 Unauthorized',
  '# Subtest: says that the credit balance is too low',
  "src/auth.ts:12:  throw new Error('Invalid API key');",
])('"%s" on stderr neither makes an outage nor changes one', (line) => {
  const exitAfter = (stderrTail) => failureOf(failureReportAtExit({ code: 1, stderrTail })).exit;
  expect(exitAfter(line)).toBe('crashed');
  expect(exitAfter(`The model stream stalled\n${line}`)).toBe('transient');
});

test('a stated class outranks the words, and the words outrank the status', () => {
  expect(failureOf({ message: 'Invalid API key', class: 'transient' }).exit).toBe('transient');
  expect(failureOf({ message: 'Credit balance is too low', status: 429 }).exit).toBe('billing');
  expect(failureOf({ message: 'Nein.', status: 401 }).exit).toBe('auth');
});

test('a stated reset outranks the words, and one that has passed means soon', () => {
  const message = 'Usage limit reached. Try again in 2 hours.';
  expect(failureOf({ message, resetAt: NOW + 5000 }).resetAt).toBe('2026-07-20T12:00:05.000Z');
  expect(failureOf({ message, resetAt: NOW - 5000 }).resetAt).toBe('2026-07-20T12:01:00.000Z');
  expect(failureOf({ message, resetAt: 1e300 }).resetAt).toBe('2026-07-20T14:00:00.000Z');
});

test.each([
  ['You have exhausted your capacity on this model.', true],
  ["You've hit your Opus limit · resets 3pm", true],
  ['You’ve hit your usage limit for GPT-5.3-Codex-Spark.', true],
  ['Daily quota exceeded: big-one.', true],
  ["You've hit your weekly limit · resets 3pm", false],
  ['Credit balance is too low', false],
])('"%s" covers one model: %s', (message, modelOnly) => {
  expect(failureOf({ message }, { model: 'big-one' }).modelOnly).toBe(modelOnly);
});

test('of stderr, the last telling line counts, with what follows it', () => {
  const stderrTail =
    'warning: rate limit is near\nUsage limit reached.\nTry again in 1 hour.\n    at run (cli.js:429:1)\n';
  expect(failureOf(failureReportAtExit({ code: 1, stderrTail }))).toMatchObject({
    exit: 'quota',
    resetAt: '2026-07-20T13:00:00.000Z',
  });
});

test('an attempt that was being retried, or an error long before the end, is not the cause', () => {
  const classOf = (stderrTail) => failureOf(failureReportAtExit({ code: 1, stderrTail })).exit;
  expect(
    classOf('Attempt 1 failed: You have exhausted your capacity on this model. Retrying after 6173ms...\nKilled'),
  ).toBe('crashed');
  expect(classOf(`Invalid API key\n${'working\n'.repeat(40)}out of memory`)).toBe('crashed');
});
