import { join } from 'node:path';
import { WAITS_FOR_CHANGES, watches } from '../../core/patterns/watching.ts';
import { parsePackage } from '../../workspace/files/package-json.ts';
import { readPlainFile } from '../../workspace/files/plain-file.ts';
import { clock } from '../clock.ts';

const QUIET_MS = 30_000;
/** A watcher may list its keys after it has said that it waits. */
const LINES_OF_HELP = 10;

export const WATCHER_ENDED =
  'It watches for changes and would never end, so it was stopped. Give the run a command that runs once.';

/** Whether a line of shell that is run in `checkout` asks for a watcher. */
export function asksForWatcher(line: string, checkout: string): boolean {
  const [, quoted, plain] = /^cd (?:'([^']+)'|(\S+)) (?:&&|\|\|)/.exec(line) ?? [];
  const manifest = readPlainFile(join(checkout, quoted ?? plain ?? '', 'package.json'));
  return watches(line, parsePackage(manifest ?? '{}').scripts);
}

/** Calls `onQuiet` when a command has gone quiet, if it asks for a watcher or has just said that it waits for changes. */
export class WatcherAlarm {
  private linesSinceWaiting = Number.POSITIVE_INFINITY;
  private cancelTimer: (() => void) | undefined;

  constructor(
    private readonly isAskedFor: boolean,
    private readonly onQuiet: () => void,
  ) {
    this.restart();
  }

  saw(line: string): void {
    this.linesSinceWaiting = WAITS_FOR_CHANGES.test(line.slice(0, 200)) ? 0 : this.linesSinceWaiting + 1;
    this.restart();
  }

  stop(): void {
    this.cancelTimer?.();
  }

  private restart(): void {
    this.stop();
    if (this.isAskedFor || this.linesSinceWaiting <= LINES_OF_HELP)
      this.cancelTimer = clock.after(QUIET_MS, this.onQuiet);
  }
}
