// A step that could not run because the machine was short of something for a moment is tried again without a question.

import { byPresentClock, type Step } from '../model/steps.ts';
import { isTemporaryError } from '../patterns/temporary-errors.ts';

/** After the last of these, the error is no longer taken for temporary. */
const PAUSES_MS = [2, 4, 10, 30, 60, 120].map((seconds) => seconds * 1000);

const metTemporaryError = ({ result }: Step): boolean =>
  result?.kind === 'aborted' && result.exit === 'crashed' && isTemporaryError(result.message);

/** When to try again, if the last of these tries met a temporary error and the retries are not used up. */
export function relaunchTime(tries: Step[]): number | null {
  const inARow = tries.length - 1 - tries.findLastIndex((step) => !metTemporaryError(step));
  const [pause, last] = [PAUSES_MS[inARow - 1], tries.at(-1)];
  return pause === undefined || !last?.endedAt ? null : byPresentClock(last) + pause;
}
