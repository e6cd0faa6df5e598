import { Refusal } from '../../../core/model/refusal.ts';
import { ACTIVITY, Ticket, taskQueueOf } from '../protocol.ts';
import { requireTemporal, type TemporalAccess } from '../temporal.ts';

type Sdk = typeof import('@temporalio/worker');

export interface PollerOptions {
  access: TemporalAccess;
  namespace: string;
  name: string;
  instance: string;
  lostAfterMs: number;
  log: { warn(fields: object, message: string): void };
  startJob(ticket: Ticket): { done: Promise<void>; abandon(): void };
}

export interface Poller {
  /** Fails if Temporal turns the worker away for good. */
  ended: Promise<void>;
  close(): Promise<void>;
}

/**
 * In effect no limit. The server counts the worker's slots, and Temporal must not delay a step while the last one ends.
 */
const ACTIVITIES_AT_ONCE = 10_000;
const HEARTBEATS_BEFORE_LOST = 6;

let hasRuntime = false;

/** The SDK allows one runtime for each process. It must not handle signals, because the worker ends its steps first. */
function installRuntime({ Runtime, DefaultLogger }: Sdk, log: PollerOptions['log']): void {
  if (hasRuntime) return;
  hasRuntime = true;
  const logger = new DefaultLogger('WARN', ({ message, meta }) => {
    // The SDK warns of a worker that has only activities, as this one does on purpose.
    if (!message.startsWith('No workflows registered')) log.warn({ err: meta?.error }, `Temporal: ${message}`);
  });
  Runtime.install({ shutdownSignals: [], logger, telemetryOptions: { logging: { filter: 'ERROR', forward: {} } } });
}

/** Takes tickets from Temporal, and sends heartbeats for each until its job is done. */
export async function poll(options: PollerOptions): Promise<Poller> {
  const { access, namespace, name, instance, log, startJob } = options;
  const sdk = await requireTemporal(import('@temporalio/worker'));
  const { Context } = await requireTemporal(import('@temporalio/activity'));
  installRuntime(sdk, log);
  const heartbeatMs = Math.round(options.lostAfterMs / HEARTBEATS_BEFORE_LOST);

  const step = async (ticket: unknown): Promise<void> => {
    const context = Context.current();
    const job = startJob(Ticket.parse(ticket));
    const heartbeats = setInterval(() => context.heartbeat(), heartbeatMs);
    // After Temporal has timed an activity out, it cancels it in reply to the next heartbeat.
    context.cancellationSignal.addEventListener('abort', () => job.abandon());
    await job.done.finally(() => clearInterval(heartbeats));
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
    maxHeartbeatThrottleInterval: heartbeatMs,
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
