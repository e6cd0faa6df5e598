const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm passes on a Ctrl-C that the terminal has already delivered, so one key press can arrive twice. */
const DUPLICATE_SIGNAL_MS = 1000;

/** Calls `onFirst` at a request to end. A later one ends the process at once, in case closing hangs. */
function listen(onFirst: () => void): () => void {
  let firstAt: number | undefined;
  const onSignal = (): void => {
    firstAt ??= performance.now();
    if (performance.now() - firstAt > DUPLICATE_SIGNAL_MS) process.exit(1);
    onFirst();
  };
  for (const signal of ENDING_SIGNALS) process.on(signal, onSignal);
  return () => {
    for (const signal of ENDING_SIGNALS) process.off(signal, onSignal);
  };
}

/** Settles at the first request to end. */
export const interrupted = (): Promise<void> => new Promise((resolve) => listen(resolve));

/** While `work` runs, a request to end aborts its signal instead of ending the process. */
export async function catchingInterruption(work: (interruption: AbortSignal) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const stopListening = listen(() => controller.abort());
  await work(controller.signal).finally(stopListening);
}
