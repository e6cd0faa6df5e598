// For work that should not be waited for once its step is cancelled.

/** Rejects as soon as `signal` aborts. The work itself goes on, so it must be safe to leave unwatched. */
export function unlessAborted<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const giveUp = (): void => reject(signal?.reason);
    signal?.addEventListener('abort', giveUp);
    work()
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', giveUp));
  });
}

/** A signal that aborts `delayMs` after this one. */
export function delayed(signal: AbortSignal, delayMs: number): AbortSignal {
  const later = new AbortController();
  const countDown = (): void => void setTimeout(() => later.abort(), delayMs).unref();
  if (signal.aborted) countDown();
  else signal.addEventListener('abort', countDown);
  return later.signal;
}
