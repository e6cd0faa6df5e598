import { unwatchFile, watchFile } from 'node:fs';
import type { Runtime } from '../runtime.ts';
import type { Watch } from './watch.ts';

const POLL_MS = 500;
/** Longer than a poll. An editor empties or moves a file while it saves, and that would read as the defaults. */
const SETTLE_MS = 700;

/** Has the settings read once an edit of config.yaml is over, also if the file is made or replaced. */
export function configWatch(runtime: Runtime): Watch {
  const { home, log } = runtime;
  let timer: NodeJS.Timeout | undefined;
  const read = (): Promise<unknown> =>
    runtime
      .refreshConfig()
      .catch((error) => log.warn({ err: error }, 'The settings stay as they were before the edit'));
  const onChange = (): void => {
    clearTimeout(timer);
    timer = setTimeout(read, SETTLE_MS).unref();
  };
  return {
    start: () => watchFile(home.config, { interval: POLL_MS, persistent: false }, onChange),
    stop() {
      clearTimeout(timer);
      unwatchFile(home.config, onChange);
    },
  };
}
