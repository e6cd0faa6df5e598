import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Connection } from '@temporalio/client';
import { ACTIVITY, type Ticket, taskQueueOf } from '../protocol.ts';
import { requireTemporal, type TemporalAccess } from '../temporal.ts';

type Sdk = typeof import('@temporalio/client');

/** Temporal requires a time limit. The runner enforces a step's real limits, because an operator can extend them. */
const LONGEST_STEP = '365 days';
const RETRY_MS = 1000;

const causeOf = (error: unknown): string => {
  const { cause, message } = error as Error;
  return cause instanceof Error ? causeOf(cause) : message;
};

/** This refusal does not pass by itself. Calls are still repeated, as the setting takes effect without a restart. */
const withCure = (cause: string): string =>
  /standalone activit.*disabled/i.test(cause)
    ? `${cause}. Set activity.enableStandalone to true in its dynamic configuration.`
    : cause;

const activityIdOf = ({ runId, stepId, id }: Ticket): string => `${runId}/${stepId}/${id}`;

/** Sends each ticket to its worker as a standalone activity, and learns from Temporal when a worker goes silent. */
export class TemporalClient {
  /** Why the latest call to Temporal failed, until one succeeds. */
  problem: string | null = null;
  private readonly closing = new AbortController();

  static async open(access: TemporalAccess, namespace: string, lostAfterMs: number): Promise<TemporalClient> {
    const sdk = await requireTemporal(import('@temporalio/client'));
    // A lazy connection lets the server start while Temporal is down, so that the dashboard can show the problem.
    const connection = sdk.Connection.lazy({
      ...access,
      // `retryUntilAnswered` does the retrying. More retries in the SDK would hide an outage, and be slow to see it
      // end.
      interceptors: [sdk.makeGrpcRetryInterceptor(sdk.defaultGrpcRetryOptions({ maxAttempts: 3 }))],
      channelArgs: { 'grpc.max_reconnect_backoff_ms': 2 * RETRY_MS },
    });
    return new TemporalClient(sdk, connection, new sdk.Client({ connection, namespace }), access.address, lostAfterMs);
  }

  private constructor(
    private readonly sdk: Sdk,
    private readonly connection: Connection,
    private readonly client: Client,
    private readonly address: string,
    private readonly lostAfterMs: number,
  ) {}

  /** Retries until Temporal has the activity, or the signal is aborted. */
  async startActivity(ticket: Ticket, instance: string, signal: AbortSignal): Promise<void> {
    const start = (): Promise<unknown> =>
      this.client.activity.start(ACTIVITY, {
        id: activityIdOf(ticket),
        taskQueue: taskQueueOf(instance),
        args: [ticket],
        scheduleToStartTimeout: this.lostAfterMs,
        heartbeatTimeout: this.lostAfterMs,
        startToCloseTimeout: LONGEST_STEP,
        // Whether and where a step is tried again is the run's decision, and on its record.
        retry: { maximumAttempts: 1 },
        idReusePolicy: 'REJECT_DUPLICATE',
        idConflictPolicy: 'USE_EXISTING',
      });
    await this.retryUntilAnswered(
      start,
      signal,
      (error) => error instanceof this.sdk.ActivityExecutionAlreadyStartedError,
    );
  }

  /** Resolves with the reason once the activity has ended, which means that no worker has the ticket any more. */
  async waitForActivityEnd(ticket: Ticket, signal: AbortSignal): Promise<string> {
    const { ActivityExecutionFailedError, ActivityNotFoundError } = this.sdk;
    const error = await this.retryUntilAnswered(
      () => this.client.activity.getHandle(activityIdOf(ticket)).result(),
      signal,
      (thrown) => thrown instanceof ActivityExecutionFailedError || thrown instanceof ActivityNotFoundError,
    );
    return error ? causeOf(error) : 'it gave no result';
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.connection.close();
  }

  /** Repeats the call while Temporal is down. Returns null on success, or the error if `isAnswer` accepts it. */
  private async retryUntilAnswered(
    call: () => Promise<unknown>,
    signal: AbortSignal,
    isAnswer: (error: unknown) => boolean,
  ): Promise<unknown> {
    while (!signal.aborted && !this.closing.signal.aborted) {
      try {
        await this.connection.withAbortSignal(signal, call);
        this.problem = null;
        return null;
      } catch (error) {
        if (isAnswer(error)) return error;
        if (signal.aborted) break;
        this.problem = `Temporal at ${this.address} takes no steps: ${withCure(causeOf(error))}`;
        await sleep(RETRY_MS, null, { ref: false });
      }
    }
    return null;
  }
}
