import { setMaxListeners } from 'node:events';
import { FLAG_LABELS } from '@countersign/shared/wording';
import type { Logger } from 'pino';
import { sha256 } from '../hash.ts';
import { type Fetch, fetchThroughProxy } from '../proxy.ts';
import type { ControlPlane } from '../runtime/control-plane.ts';
import type { Outbox, OutboxEntry } from '../store/outbox.ts';
import type { WriteQueue } from '../store/write-queue.ts';
import type { NotificationTarget } from './formats.ts';
import { isNotable, messageFor, NOTABLE_TYPES, type NotificationMessage, withoutSecrets } from './message.ts';
import { MAX_ATTEMPTS, retryDelayMs, send } from './send.ts';

/** Events that come close together share one write. */
const BATCH_MS = 100;
/** Timers stand still while the machine sleeps, so none is trusted for longer than this. */
const LONGEST_TIMER_MS = 15_000;
const EVENTS_AT_ONCE = 500;
const OUTBOX_FAILED = 'The outbox could not be read or written';

export interface NotifierParts {
  plane: Pick<ControlPlane, 'events' | 'latestSeq' | 'machine' | 'now' | 'run' | 'scrubberOf' | 'watch'>;
  outbox: Outbox;
  writes: WriteQueue;
  env: NodeJS.ProcessEnv;
  log: Logger;
  /** Where the server listens. Links use it unless `server.publicUrl` is set. */
  url: string;
}

const keyOf = ({ format, url }: NotificationTarget): string => sha256(`${format} ${url}`);

/** Copies notable events from the log into the outbox, and delivers each at least once. No run ever waits for it. */
export class Notifier {
  private readonly closing = new AbortController();
  /** The targets with a request under way. Each has one at a time, and a slow target delays no other. */
  private readonly busy = new Set<string>();
  private readonly fetch: Fetch;
  private readonly unwatch: () => void;
  private nextPass: { at: number; timer: NodeJS.Timeout } | null = null;

  constructor(private readonly parts: NotifierParts) {
    const { plane, outbox, writes } = parts;
    this.fetch = fetchThroughProxy(parts.env);
    setMaxListeners(0, this.closing.signal);
    // On the first start, earlier events are not sent.
    const seq = plane.latestSeq();
    if (outbox.cursor() === undefined) writes.inBackground(() => outbox.fill(seq, []), OUTBOX_FAILED);
    this.unwatch = plane.watch(({ events }) => events.some(isNotable) && this.schedulePass(BATCH_MS));
    this.schedulePass(0);
  }

  /** What is unsent stays in the outbox for the next start. */
  close(): void {
    this.unwatch();
    this.closing.abort();
    clearTimeout(this.nextPass?.timer);
    this.parts.writes.inBackground(() => this.fillOutbox([...this.targets().keys()]), OUTBOX_FAILED);
  }

  private targets(): Map<string, NotificationTarget> {
    return new Map(this.parts.plane.machine().notify.map((target) => [keyOf(target), target]));
  }

  private schedulePass(delayMs: number): void {
    const delay = Math.min(delayMs, LONGEST_TIMER_MS);
    const at = performance.now() + delay;
    if (this.closing.signal.aborted || (this.nextPass && this.nextPass.at <= at)) return;
    clearTimeout(this.nextPass?.timer);
    const pass = (): void => {
      this.nextPass = null;
      this.parts.writes.write(() => this.runPass()).catch((error) => this.recoverFrom(error));
    };
    this.nextPass = { at, timer: setTimeout(pass, delay).unref() };
  }

  private runPass(): void {
    if (this.closing.signal.aborted) return;
    const { outbox, log } = this.parts;
    const targets = this.targets();
    const dropped = outbox.keepOnly([...targets.keys()]);
    if (dropped > 0) log.warn({ dropped }, 'Notifications were dropped, as their target has left the settings');
    this.fillOutbox([...targets.keys()]);
    for (const [key, target] of targets) if (!this.busy.has(key)) this.sendNext(key, target);
  }

  private fillOutbox(targets: string[]): void {
    const { plane, outbox, url } = this.parts;
    const events = plane.events({ afterSeq: outbox.cursor(), types: NOTABLE_TYPES, limit: EVENTS_AT_ONCE });
    const last = events.at(-1);
    if (!last) return;
    const site = (plane.machine().server.publicUrl ?? url).replace(/\/+$/, '');
    const entries = (targets.length > 0 ? events.filter(isNotable) : []).flatMap((event) => {
      // A batch speaks for all its runs, once.
      if (event.runId !== null && plane.run(event.runId).batch !== null) return [];
      const message = JSON.stringify(messageFor(event, site, (runId) => plane.run(runId).title));
      return targets.map((target) => ({ target, message, dueAt: plane.now() }));
    });
    outbox.fill(last.seq, entries);
    if (events.length === EVENTS_AT_ONCE) this.schedulePass(0);
  }

  private sendNext(key: string, target: NotificationTarget): void {
    const { plane, outbox } = this.parts;
    const entry = outbox.next(key);
    if (!entry) return;
    if (entry.dueAt > plane.now()) {
      this.schedulePass(entry.dueAt - plane.now());
      return;
    }
    this.busy.add(key);
    this.deliver(target, entry)
      .then(
        () => this.schedulePass(0),
        (error) => this.recoverFrom(error),
      )
      .finally(() => this.busy.delete(key));
  }

  /** Agents' output has had its secrets removed already, but an operator's reason has not. */
  private async scrubbed(message: NotificationMessage): Promise<NotificationMessage> {
    const { plane, log } = this.parts;
    if (message.type !== 'state_change') return withoutSecrets(message, await plane.scrubberOf(null));
    try {
      return withoutSecrets(message, await plane.scrubberOf(message.runId));
    } catch (error) {
      // One broken repository must not hold up the notifications of all runs.
      log.warn({ err: error, runId: message.runId }, "A run's secrets could not be read, so its detail is not sent");
      const flags = message.flags?.map(({ code }) => ({ code, text: `${FLAG_LABELS[code]}.` }));
      return withoutSecrets({ ...message, detail: null, flags }, await plane.scrubberOf(null));
    }
  }

  private async deliver(target: NotificationTarget, entry: OutboxEntry): Promise<void> {
    const { plane, outbox, writes, env, log } = this.parts;
    const message = await this.scrubbed(JSON.parse(entry.message));
    const failure = await send(target, message, { env, fetch: this.fetch }, this.closing.signal);
    if (this.closing.signal.aborted) return;
    if (!failure) return writes.write(() => outbox.remove(entry));
    const attempts = entry.attempts + 1;
    const facts = { host: new URL(target.url).host, attempts, cause: failure.cause };
    if (attempts < MAX_ATTEMPTS) {
      await writes.write(() => outbox.postpone(entry, plane.now() + retryDelayMs(entry.attempts, failure)));
      log.warn(facts, 'A notification was not delivered, and will be tried again');
    } else {
      await writes.write(() => outbox.remove(entry));
      log.error(facts, 'A notification was given up');
    }
  }

  private recoverFrom(error: unknown): void {
    if (this.closing.signal.aborted) return;
    this.parts.log.error({ err: error }, `${OUTBOX_FAILED}; trying again`);
    this.schedulePass(LONGEST_TIMER_MS);
  }
}
