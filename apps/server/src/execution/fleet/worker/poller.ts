import { Refusal } from '../../../core/model/refusal.ts';
import { ACTIVITY, Ticket, taskQueueOf } from '../protocol.ts';
import { required, type TemporalAccess } from '../temporal.ts';

type Sdk = typeof import('@temporalio/worker');

export interface PollerOptions {
  access: TemporalAccess;
  namespace: string;
  name: string;
  instance: string;
  lostAfterMs: number;
  log: { warn(fields: object, message: string): void };
  take(ticket: Ticket): { done: Promise<void>; abandon(): void };
}

export interface Poller {
  /** Fails if Temporal turns the worker away for good. */
  ended: Promise<void>;
  close(): Promise<void>;
}

/** The control plane keeps to the worker's slots. Temporal is not to hold a step back while the one before winds up. */
const ACTIVITIES_AT_ONCE = 10_000;
const BEATS_BEFORE_LOST = 6;

let hasRuntime = false;

/** There is one for the process. Signals are left to the worker, which has steps to end first. */
function installRuntime({ Runtime, DefaultLogger }: Sdk, log: PollerOptions['log']): void {
  if (hasRuntime) return;
  hasRuntime = true;
  const logger = new DefaultLogger('WARN', ({ message, meta }) => {
    // The SDK warns of a worker that has only activities, as this one does on purpose.
    if (!message.startsWith('No workflows registered')) log.warn({ err: meta?.error }, `Temporal: ${message}`);
  });
  Runtime.install({ shutdownSignals: [], logger, telemetryOptions: { logging: { filter: 'ERROR', forward: {} } } });
}

/** Takes tickets from Temporal, and shows it that this worker lives for as long as it has one. */
export async function poll(options: PollerOptions): Promise<Poller> {
  const { access, namespace, name, instance, log, take } = options;
  const sdk = await required(import('@temporalio/worker'));
  const { Context } = await required(import('@temporalio/activity'));
  installRuntime(sdk, log);
  const beatMs = Math.round(options.lostAfterMs / BEATS_BEFORE_LOST);

  const step = async (ticket: unknown): Promise<void> => {
    const context = Context.current();
    const errand = take(Ticket.parse(ticket));
    const beats = setInterval(() => context.heartbeat(), beatMs);
    // Temporal says so in answer to the first heartbeat after it has timed the activity out.
    context.cancellationSignal.addEventListener('abort', () => errand.abandon());
    await errand.done.finally(() => clearInterval(beats));
  };

  const refuse = (error: Error): never => {
    throw new Refusal('invalid', `Temporal at ${access.address} cannot be used: ${error.message}`);
  };
  const connection = await sdk.NativeConnection.connect(access).catch(refuse);
  const worker = await sdk.Worker.create({
    connection,
    namespace,
    identity: name,
    taskQueue: taskQueueOf(instance),
    activities: { [ACTIVITY]: step },
    maxConcurrentActivityTaskExecutions: ACTIVITIES_AT_ONCE,
    maxHeartbeatThrottleInterval: beatMs,
  }).catch((error) => connection.close().then(() => refuse(error)));

  const ended = worker.run().finally(() => connection.close());
  return {
    ended,
    async close() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await Promise.allSettled([ended]);
    },
  };
}
