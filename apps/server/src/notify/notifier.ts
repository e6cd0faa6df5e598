import { createHash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import { scrubberForMachine } from '../execution/secrets.ts';
import type { Home } from '../home.ts';
import type { ControlPlane } from '../runtime/control-plane.ts';
import type { Letter, Outbox } from '../store/outbox.ts';
import type { Target } from './formats.ts';
import { isNotable, messageFor, NOTABLE_TYPES } from './message.ts';
import { MAX_ATTEMPTS, retryDelayMs, send } from './send.ts';

/** Events that come close together share one write. */
const GATHER_MS = 100;
/** Timers stand still while the machine sleeps, so none is trusted for longer than this. */
const LONGEST_NAP_MS = 15_000;
const EVENTS_AT_ONCE = 500;

export interface NotifierParts {
  plane: Pick<ControlPlane, 'events' | 'latestSeq' | 'machine' | 'run' | 'watch'>;
  outbox: Outbox;
  home: Home;
  env: NodeJS.ProcessEnv;
  log: Logger;
  /** Where the server listens. Links use it unless `server.publicUrl` is set. */
  url: string;
}

const keyOf = ({ format, url }: Target): string => createHash('sha256').update(`${format} ${url}`).digest('hex');

/** Copies notable events from the log into the outbox, and delivers each at least once. No run ever waits for it. */
export class Notifier {
  private readonly closing = new AbortController();
  /** One request at a time to each target, so a slow one holds up no other. */
  private readonly busy = new Set<string>();
  private readonly unwatch: () => void;
  private alarm: { at: number; timer: NodeJS.Timeout } | null = null;

  constructor(private readonly parts: NotifierParts) {
    const { plane, outbox } = parts;
    setMaxListeners(0, this.closing.signal);
    // What happened before there was an outbox is not news.
    if (outbox.cursor() === undefined) outbox.fill(plane.latestSeq(), []);
    this.unwatch = plane.watch(({ events }) => events.some(isNotable) && this.wakeIn(GATHER_MS));
    this.wakeIn(0);
  }

  /** What is unsent stays in the outbox for the next start. */
  close(): void {
    this.unwatch();
    this.closing.abort();
    clearTimeout(this.alarm?.timer);
    this.collect([...this.targets().keys()]);
  }

  private targets(): Map<string, Target> {
    return new Map(this.parts.plane.machine().notify.map((target) => [keyOf(target), target]));
  }

  private wakeIn(delayMs: number): void {
    const delay = Math.min(delayMs, LONGEST_NAP_MS);
    const at = performance.now() + delay;
    if (this.closing.signal.aborted || (this.alarm && this.alarm.at <= at)) return;
    clearTimeout(this.alarm?.timer);
    this.alarm = { at, timer: setTimeout(() => this.wake(), delay).unref() };
  }

  private wake(): void {
    this.alarm = null;
    const { outbox, log } = this.parts;
    try {
      const targets = this.targets();
      const dropped = outbox.keepOnly([...targets.keys()]);
      if (dropped > 0) log.warn({ dropped }, 'Notifications were dropped, as their target has left the settings');
      this.collect([...targets.keys()]);
      for (const [key, target] of targets) if (!this.busy.has(key)) this.serve(key, target);
    } catch (error) {
      this.recoverFrom(error);
    }
  }

  private collect(targets: string[]): void {
    const { plane, outbox, home, env, url } = this.parts;
    const events = plane.events({ afterSeq: outbox.cursor(), types: NOTABLE_TYPES, limit: EVENTS_AT_ONCE });
    const last = events.at(-1);
    if (!last) return;
    const site = (plane.machine().server.publicUrl ?? url).replace(/\/+$/, '');
    // Steps scrub what agents say. A title or an operator's reason has not been through one.
    const scrub = scrubberForMachine(plane.machine(), home, env);
    const letters = (targets.length > 0 ? events.filter(isNotable) : []).flatMap((event) => {
      const message = JSON.stringify(messageFor(event, site, (runId) => plane.run(runId).title, scrub));
      return targets.map((target) => ({ target, message, dueAt: Date.now() }));
    });
    outbox.fill(last.seq, letters);
    if (events.length === EVENTS_AT_ONCE) this.wakeIn(0);
  }

  private serve(key: string, target: Target): void {
    const letter = this.parts.outbox.next(key);
    if (!letter) return;
    if (letter.dueAt > Date.now()) {
      this.wakeIn(letter.dueAt - Date.now());
      return;
    }
    this.busy.add(key);
    this.deliver(target, letter)
      .then(
        () => this.wakeIn(0),
        (error) => this.recoverFrom(error),
      )
      .finally(() => this.busy.delete(key));
  }

  private async deliver(target: Target, letter: Letter): Promise<void> {
    const { outbox, env, log } = this.parts;
    const failure = await send(target, JSON.parse(letter.message), env, this.closing.signal);
    if (this.closing.signal.aborted) return;
    if (!failure) return outbox.remove(letter);
    const attempts = letter.attempts + 1;
    const facts = { host: new URL(target.url).host, attempts, cause: failure.cause };
    if (attempts < MAX_ATTEMPTS) {
      outbox.postpone(letter, Date.now() + retryDelayMs(letter.attempts, failure));
      log.warn(facts, 'A notification was not delivered, and will be tried again');
    } else {
      outbox.remove(letter);
      log.error(facts, 'A notification was given up');
    }
  }

  private recoverFrom(error: unknown): void {
    this.parts.log.error({ err: error }, 'The outbox could not be read or written; trying again');
    this.wakeIn(LONGEST_NAP_MS);
  }
}
