// How steps of different runs wait for each other. The wait is no working time, and ends if the other step hangs.
import { setTimeout as sleep } from 'node:timers/promises';
import { clock } from '../clock.ts';

/** What taking turns needs of a running step. */
export interface TurnTaker {
  readonly runId: string;
  readonly signal: AbortSignal;
  /** For how long it has shown no sign of work, as far as that has been watched. */
  quietMs(): Promise<number>;
  /** Stops its clock and says why, until the returned function is called. */
  beginWait(waitingFor: string): () => void;
}

export interface TurnRequest {
  /** Completes "Waiting for …", for those who do. */
  what: string;
  /** For how long it keeps others from starting: 0 for work that runs beside others. */
  aloneMs: number;
  /** Past this, nobody waits for it, even if it is still at work. */
  overdueAfterMs?: number;
}

interface Turn extends TurnRequest {
  step: TurnTaker;
  askedAt: number;
  startedAt: number | null;
  ended: Promise<void>;
}

export const PATIENCE_MS = 30_000;
/** A hang is seen from samples, the first of which is taken when the wait begins. */
const HUNG_SHARE = 0.9;
const LOOKS = 30;

/** Turns by name, in the order of the requests. */
export class Turns {
  private readonly queues = new Map<string, Turn[]>();

  constructor(private readonly patienceMs = PATIENCE_MS) {}

  async take<T>(step: TurnTaker, name: string, request: TurnRequest, work: () => Promise<T>): Promise<T> {
    step.signal.throwIfAborted();
    let end = (): void => {};
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    const turn: Turn = { ...request, step, askedAt: clock.now(), startedAt: null, ended };
    const queue = this.queues.get(name) ?? [];
    this.queues.set(name, queue);
    queue.push(turn);
    try {
      await this.awaitTurn(turn, queue);
      turn.startedAt = clock.now();
      return await work();
    } finally {
      queue.splice(queue.indexOf(turn), 1);
      if (queue.length === 0) this.queues.delete(name);
      end();
    }
  }

  private async awaitTurn(turn: Turn, queue: Turn[]): Promise<void> {
    const { step } = turn;
    for (const earlier of queue.slice(0, -1)) {
      const isInTheWay = async (): Promise<boolean> => queue.includes(earlier) && (await this.holdsUp(earlier, turn));
      if (!(await isInTheWay())) continue;
      const endWait = step.beginWait(`${earlier.what} of run ${earlier.step.runId}`);
      try {
        do await Promise.race([earlier.ended, sleep(this.patienceMs / LOOKS, null, { signal: step.signal })]);
        while (await isInTheWay());
      } finally {
        endWait();
      }
    }
    step.signal.throwIfAborted();
  }

  private async holdsUp(earlier: Turn, turn: Turn): Promise<boolean> {
    const now = clock.now();
    const { askedAt, startedAt, aloneMs, overdueAfterMs = Infinity } = earlier;
    if (turn.aloneMs === 0) return now - Math.min(startedAt ?? askedAt, turn.askedAt) < aloneMs;
    if (startedAt === null) return true;
    return now - startedAt < overdueAfterMs && (await earlier.step.quietMs()) < this.patienceMs * HUNG_SHARE;
  }
}
