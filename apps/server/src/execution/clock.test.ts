import { afterEach, expect, test, vi } from 'vitest';
import { AwakeClock } from './clock.ts';

afterEach(() => vi.useRealTimers());

test('a night asleep brings no deadline nearer', () => {
  vi.useFakeTimers();
  const clock = new AwakeClock(Date.now);
  const due = vi.fn();
  clock.after(60_000, due);
  vi.advanceTimersByTime(30_000);
  vi.setSystemTime(Date.now() + 8 * 3_600_000);
  vi.advanceTimersByTime(29_000);
  expect(due).not.toHaveBeenCalled();
  vi.advanceTimersByTime(3000);
  expect(due).toHaveBeenCalledOnce();
});
