import type { AppRouter } from '@countersign/server/router';
import { QueryClient } from '@tanstack/react-query';
import {
  createTRPCClient,
  createWSClient,
  httpLink,
  isTRPCClientError,
  splitLink,
  type TRPCLink,
  wsLink,
} from '@trpc/client';
import { tap } from '@trpc/server/observable';
import { createTRPCOptionsProxy } from '@trpc/tanstack-react-query';
import { createSavedStore } from '../ui/saved-store.ts';
import { withoutEscapes } from './plain-text.ts';
import { isWorthRetrying, NoAnswer, NoAnswerInTime, retryDelay } from './retry.ts';

const LONGEST_RETRY_MS = 3000;
const LONGEST_WAIT_MS = 60_000;

/**
 * Data is refreshed when the server says that it changed, never on a timer or on focus. A query that fails is tried
 * again for as long as the page shows it, and `failures.ts` reports it meanwhile.
 */
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      retry: (_, error) => isWorthRetrying(error),
      retryDelay,
      refetchOnWindowFocus: false,
      networkMode: 'always',
    },
    mutations: { networkMode: 'always' },
  },
});

/** Only pages of this origin can read the browser's storage, whereas a cookie would go to every port of the host. */
export const savedSession = createSavedStore('session', '');

/** The server answers with the first subprotocol, and reads the session from the second. */
class SignedSocket extends WebSocket {
  constructor(url: string | URL) {
    super(url, ['countersign', `session.${savedSession.getState().value}`]);
  }
}

export const socket = createWSClient({
  url: `${location.origin.replace(/^http/, 'ws')}/trpc`,
  WebSocket: SignedSocket,
  // Lazy, so that nothing connects before sign-in.
  lazy: { enabled: true, closeMs: 1000 },
  keepAlive: { enabled: true, intervalMs: 10_000, pongTimeoutMs: 10_000 },
  retryDelayMs: (attempt) => Math.min(250 * 2 ** attempt, LONGEST_RETRY_MS),
});

/** `fetch`, with the session, and with an error that an operator can act on. */
async function requestWithoutLimit(...[input, init]: Parameters<typeof fetch>): Promise<Response> {
  const headers = new Headers(init?.headers);
  headers.set('countersign-session', savedSession.getState().value);
  const response = await fetch(input, { ...init, headers }).catch((cause) => {
    if (init?.signal?.aborted) throw init.signal.reason;
    throw new NoAnswer('The server did not answer. Check that Countersign is running.', { cause });
  });
  if (response.ok || (await isOwnRefusal(response))) return response;
  throw new NoAnswer(`The server answered ${response.status}.`);
}

/** Gives up unless the answer begins in time. Its body may take longer, as a download's does. */
export async function request(...[input, init]: Parameters<typeof fetch>): Promise<Response> {
  const limit = new AbortController();
  const giveUp = (): void => limit.abort(new NoAnswerInTime('The server did not answer within a minute.'));
  const timer = setTimeout(giveUp, LONGEST_WAIT_MS);
  const signal = init?.signal ? AbortSignal.any([init.signal, limit.signal]) : limit.signal;
  return requestWithoutLimit(input, { ...init, signal }).finally(() => clearTimeout(timer));
}

/** A proxy's error page is neither a REST error, which has a `code`, nor a tRPC one. */
async function isOwnRefusal(response: Response): Promise<boolean> {
  const body = await response
    .clone()
    .json()
    .catch(() => null);
  return Boolean(body?.code ?? body?.error?.code);
}

export async function requireSuccess(response: Response): Promise<void> {
  if (!response.ok) throw new Error((await response.json()).message);
}

/** Removes terminal escapes from all that the server sends, except diffs, whose viewer shows them as symbols. */
const plainTextLink: TRPCLink<AppRouter> =
  () =>
  ({ op, next }) =>
    next(op).pipe(
      tap({
        next({ result }) {
          if ('data' in result && op.path !== 'runs.diff') result.data = withoutEscapes(result.data);
        },
        error(error) {
          error.message = withoutEscapes(error.message);
        },
      }),
    );

export const api = createTRPCClient<AppRouter>({
  links: [
    plainTextLink,
    splitLink({
      condition: (op) => op.type === 'subscription',
      true: wsLink({ client: socket }),
      false: splitLink({
        // It waits for an agent's answer, and the server limits that.
        condition: (op) => op.path === 'agents.test',
        true: httpLink({ url: '/trpc', fetch: requestWithoutLimit }),
        false: httpLink({ url: '/trpc', fetch: request }),
      }),
    }),
  ],
});

export const trpc = createTRPCOptionsProxy<AppRouter>({ client: api, queryClient });

export function hasStatus(error: unknown, status: number): boolean {
  return isTRPCClientError<AppRouter>(error) && error.data?.httpStatus === status;
}

/** `crypto.randomUUID` is missing where the page is served over plain HTTP to another machine. */
export function newRequestId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}
