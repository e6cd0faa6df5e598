import { unescape as decode } from 'node:querystring';
import { type Fetch, ProxySettingError } from '../proxy.ts';
import { FORMATS, type NotificationTarget } from './formats.ts';
import type { NotificationMessage } from './message.ts';

const TIMEOUT_MS = 10_000;
const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 3_600_000;

/** Some three days of retries. */
export const MAX_ATTEMPTS = 84;

export interface SendFailure {
  /** Never holds the address, which is often a secret. */
  cause: string;
  retryAfterMs?: number;
}

export const retryDelayMs = (earlierAttempts: number, { retryAfterMs = 0 }: SendFailure): number =>
  Math.min(Math.max(FIRST_RETRY_MS * 2 ** earlierAttempts, retryAfterMs), LONGEST_RETRY_MS);

/** Fetch refuses an address with a password in it, so that moves to a header. */
function moveLoginToHeader(url: URL): Record<string, string> {
  if (!url.username && !url.password) return {};
  const login = Buffer.from(decode(`${url.username}:${url.password}`)).toString('base64');
  url.username = '';
  url.password = '';
  return { authorization: `Basic ${login}` };
}

/** One attempt. Null if the target took the message. */
export async function send(
  target: NotificationTarget,
  message: NotificationMessage,
  { env, fetch }: { env: NodeJS.ProcessEnv; fetch: Fetch },
  closing: AbortSignal,
): Promise<SendFailure | null> {
  const secret = target.secretEnv && env[target.secretEnv];
  if (target.secretEnv && !secret) return { cause: `${target.secretEnv} is not set in the server's environment` };
  const { query = {}, headers, body } = FORMATS[target.format](message, secret);
  const url = new URL(target.url);
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  const login = moveLoginToHeader(url);

  const attempt = new AbortController();
  const abort = (): void => attempt.abort();
  const timer = setTimeout(abort, TIMEOUT_MS);
  closing.addEventListener('abort', abort);
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'user-agent': 'countersign', ...login, ...headers },
      body,
      // A redirect would turn the POST into a GET, and pass for a delivery.
      redirect: 'manual',
      signal: attempt.signal,
    });
    if (response.ok) return null;
    return {
      cause: `it answered ${response.status}`,
      retryAfterMs: Number(response.headers.get('retry-after')) * 1000 || 0,
    };
  } catch (error) {
    const { name, message, cause } = error as Error & { cause?: { code?: string } };
    const code = cause?.code || (error instanceof ProxySettingError ? message : name);
    return { cause: attempt.signal.aborted ? 'it did not answer in time' : `it could not be reached (${code})` };
  } finally {
    clearTimeout(timer);
    closing.removeEventListener('abort', abort);
    // Frees the connection, as the reply's body is never read.
    abort();
  }
}
