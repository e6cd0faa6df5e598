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
import { request, requestWithoutLimit, savedSession } from './http.ts';
import { withoutEscapes } from './plain-text.ts';
import { isWorthRetrying, retryDelay } from './retry.ts';

const LONGEST_RETRY_MS = 3000;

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
