import type { Query } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { queryClient } from './client.ts';
import { NoAnswerInTime } from './retry.ts';

const cache = queryClient.getQueryCache();
const subscribe = (onChange: () => void): (() => void) => cache.subscribe(() => queueMicrotask(onChange));

/** One quick failure is not reported, since the next try usually mends it before anyone could read a warning. */
function isFailing({ state }: Query): boolean {
  const hasHung = state.fetchFailureReason?.cause instanceof NoAnswerInTime;
  if (state.fetchStatus !== 'idle') return state.fetchFailureCount > 1 || hasHung;
  return state.status === 'error' && state.data !== undefined;
}

const failingQueries = (): Query[] => cache.findAll({ type: 'active', predicate: isFailing });

/** Why some of the page's data is missing or out of date, or undefined if none is. */
export function useLoadFailure(): string | undefined {
  return useSyncExternalStore(subscribe, () => failingQueries()[0]?.state.fetchFailureReason?.message);
}

/** Cuts short the wait for the next try. */
export async function retryNow(): Promise<void> {
  await Promise.allSettled(failingQueries().map((query) => query.cancel({ revert: true }).then(() => query.fetch())));
}
