// Tells a server that is frozen from one that needs long for a request: that one still answers /healthz at once.
import { clock } from '../execution/clock.ts';

const ASK_EVERY_MS = 2000;
const PATIENCE_MS = 10_000;

/** Any outcome but silence counts, even a refused connection. Time in which this process stood still does not. */
export async function answersInTime(url: string, patienceMs: number, signal?: AbortSignal): Promise<boolean> {
  const late = new AbortController();
  const cancelTimer = clock.after(patienceMs, () => late.abort());
  const asking = signal ? AbortSignal.any([signal, late.signal]) : late.signal;
  await Promise.allSettled([fetch(`${url}/healthz`, { signal: asking }).then((reply) => reply.text())]);
  cancelTimer();
  return !late.signal.aborted;
}

/** Calls `onFrozen` if the server stops answering. Returns the function that ends the watch. */
export function watchForFreeze(url: string, onFrozen: () => void): () => void {
  const over = new AbortController();
  const ask = async (): Promise<void> => {
    const answers = await answersInTime(url, PATIENCE_MS, over.signal);
    if (over.signal.aborted) return;
    if (answers) timer.refresh();
    else onFrozen();
  };
  const timer = setTimeout(ask, ASK_EVERY_MS);
  return () => {
    clearTimeout(timer);
    over.abort();
  };
}
