import { unwatchFile, watchFile } from 'node:fs';
import type { Logger } from 'pino';

const POLL_MS = 500;
/** Longer than a poll. An editor empties or moves a file while it saves, and that would read as the defaults. */
const SETTLE_MS = 700;

/** Calls `refresh` once an edit of the file is over, also if the file is made or replaced. Gives the way to stop. */
export function watchConfig(file: string, refresh: () => Promise<unknown>, log: Logger): () => void {
  let timer: NodeJS.Timeout | undefined;
  const read = (): Promise<unknown> =>
    refresh().catch((error: Error) => log.warn({ err: error }, 'The settings stay as they were before the edit'));
  const onChange = (): void => {
    clearTimeout(timer);
    timer = setTimeout(read, SETTLE_MS).unref();
  };
  watchFile(file, { interval: POLL_MS, persistent: false }, onChange);
  return () => {
    clearTimeout(timer);
    unwatchFile(file, onChange);
  };
}
