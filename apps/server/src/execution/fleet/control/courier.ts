import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Connection } from '@temporalio/client';
import { ACTIVITY, type Ticket, taskQueueOf } from '../protocol.ts';
import { required, type TemporalAccess } from '../temporal.ts';

type Sdk = typeof import('@temporalio/client');

/** Temporal wants a limit. A step's real ones are its runner's to enforce, as they can be extended. */
const LONGEST_STEP = '365 days';
const RETRY_MS = 1000;

const causeOf = (error: unknown): string => {
  const { cause, message } = error as Error;
  return cause instanceof Error ? causeOf(cause) : message;
};

const activityIdOf = ({ runId, stepId, id }: Ticket): string => `${runId}/${stepId}/${id}`;

/** Takes tickets to workers as standalone activities, and learns from Temporal when a worker has gone silent. */
export class Courier {
  /** Why the latest call to Temporal failed, until one succeeds. */
  problem: string | null = null;
  private readonly closing = new AbortController();

  static async open(access: TemporalAccess, namespace: string, lostAfterMs: number): Promise<Courier> {
    const sdk = await required(import('@temporalio/client'));
    // Lazy, so that the dashboard is there to say so when Temporal is not.
    const connection = sdk.Connection.lazy({
      ...access,
      // `persist` outlasts an outage. The SDK's own patience would only hide one, and be slow to see its end.
      interceptors: [sdk.makeGrpcRetryInterceptor(sdk.defaultGrpcRetryOptions({ maxAttempts: 3 }))],
      channelArgs: { 'grpc.max_reconnect_backoff_ms': 2 * RETRY_MS },
    });
    return new Courier(sdk, connection, new sdk.Client({ connection, namespace }), access.address, lostAfterMs);
  }

  private constructor(
    private readonly sdk: Sdk,
    private readonly connection: Connection,
    private readonly client: Client,
    private readonly address: string,
    private readonly lostAfterMs: number,
  ) {}

  /** Keeps trying for as long as the ticket is `wanted`. */
  async send(ticket: Ticket, instance: string, wanted: AbortSignal): Promise<void> {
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
    await this.persist(start, wanted, (error) => error instanceof this.sdk.ActivityExecutionAlreadyStartedError);
  }

  /** Settles, with the reason, once no worker has the ticket any more. */
  async ended(ticket: Ticket, wanted: AbortSignal): Promise<string> {
    const { ActivityExecutionFailedError, ActivityNotFoundError } = this.sdk;
    const error = await this.persist(
      () => this.client.activity.getHandle(activityIdOf(ticket)).result(),
      wanted,
      (thrown) => thrown instanceof ActivityExecutionFailedError || thrown instanceof ActivityNotFoundError,
    );
    return error ? causeOf(error) : 'it gave no result';
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.connection.close();
  }

  /** Outlasts an outage of Temporal. Gives the error that is an answer, if the call ends with one. */
  private async persist(
    call: () => Promise<unknown>,
    wanted: AbortSignal,
    isAnswer: (error: unknown) => boolean,
  ): Promise<unknown> {
    while (!wanted.aborted && !this.closing.signal.aborted) {
      try {
        await this.connection.withAbortSignal(wanted, call);
        this.problem = null;
        return null;
      } catch (error) {
        if (isAnswer(error)) return error;
        if (wanted.aborted) break;
        this.problem = `Temporal at ${this.address} takes no steps: ${causeOf(error)}`;
        await sleep(RETRY_MS, null, { ref: false });
      }
    }
    return null;
  }
}
