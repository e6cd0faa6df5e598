import { createSavedStore } from '../ui/saved-store.ts';
import { NoAnswer, NoAnswerInTime } from './retry.ts';

const LONGEST_WAIT_MS = 60_000;

/** Only pages of this origin can read the browser's storage, whereas a cookie would go to every port of the host. */
export const savedSession = createSavedStore('session', '');

/** `fetch`, with the session, and with an error that an operator can act on. */
export async function requestWithoutLimit(...[input, init]: Parameters<typeof fetch>): Promise<Response> {
  const headers = new Headers(init?.headers);
  headers.set('countersign-session', savedSession.getState().value);
  const response = await fetch(input, { ...init, headers }).catch((cause) => {
    if (init?.signal?.aborted) throw init.signal.reason;
    throw new NoAnswer('The server did not answer. Check that Countersign is running.', { cause });
  });
  if (response.ok || (await isOwnRefusal(response))) return response;
  throw new NoAnswer(`The server answered ${response.status}.`);
}

/** Gives up unless the answer begins in time. Its body may take longer, as a download's does. */
export async function request(...[input, init]: Parameters<typeof fetch>): Promise<Response> {
  const limit = new AbortController();
  const giveUp = (): void => limit.abort(new NoAnswerInTime('The server did not answer within a minute.'));
  const timer = setTimeout(giveUp, LONGEST_WAIT_MS);
  const signal = init?.signal ? AbortSignal.any([init.signal, limit.signal]) : limit.signal;
  return requestWithoutLimit(input, { ...init, signal }).finally(() => clearTimeout(timer));
}

/** A proxy's error page is neither a REST error, which has a `code`, nor a tRPC one. */
async function isOwnRefusal(response: Response): Promise<boolean> {
  const body = await response
    .clone()
    .json()
    .catch(() => null);
  return Boolean(body?.code ?? body?.error?.code);
}

export async function requireSuccess(response: Response): Promise<void> {
  if (!response.ok) throw new Error((await response.json()).message);
}
