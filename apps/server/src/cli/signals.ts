const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** npm passes on a Ctrl-C that the terminal has already delivered, so one key press can arrive twice. */
const DUPLICATE_SIGNAL_MS = 1000;

/** Settles at the first request to end. A later one ends the process at once, in case closing hangs. */
export function interrupted(): Promise<void> {
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    const onSignal = (): void => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > DUPLICATE_SIGNAL_MS) process.exit(1);
      resolve();
    };
    for (const signal of ENDING_SIGNALS) process.on(signal, onSignal);
  });
}
