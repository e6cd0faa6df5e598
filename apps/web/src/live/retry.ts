import { isTRPCClientError } from '@trpc/client';

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 8000;
const TRIES_WHILE_WAITING = 4;

/** The request did not reach the server, or something between the two answered in its place. */
export class NoAnswer extends Error {}

/** The request was given up, since nothing had answered it in time. */
export class NoAnswerInTime extends NoAnswer {}

/** Whether the same request may succeed later. What the server has refused, it would refuse again. */
export function isWorthRetrying(error: unknown): boolean {
  if (!isTRPCClientError(error)) return error instanceof NoAnswer;
  return error.data?.httpStatus === undefined || error.data.httpStatus >= 500;
}

export function retryDelay(earlierRetries: number): number {
  return Math.min(FIRST_DELAY_MS * 2 ** earlierRetries, LONGEST_DELAY_MS);
}

/** For a request that someone waits for, such as a download. It soon gives up, so that they are told. */
export async function withRetries<T>(send: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await send();
    } catch (error) {
      if (tries === TRIES_WHILE_WAITING || !isWorthRetrying(error)) throw error;
      await new Promise((resolve) => setTimeout(resolve, retryDelay(tries - 1)));
    }
  }
}
