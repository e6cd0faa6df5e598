import { expect, test, vi } from 'vitest';
import { type TurnRequest, Turns } from './turns.ts';

const PATIENCE_MS = 150;
const BESIDE = { what: 'a check', aloneMs: 0 };

function contest() {
  const turns = new Turns(PATIENCE_MS);
  return (runId: string, request: TurnRequest) => {
    const abort = new AbortController();
    const state = { quietMs: 0, waitingFor: null as string | null, hasStarted: false, leave: () => {}, abort };
    const step = {
      runId,
      signal: abort.signal,
      quietMs: async () => state.quietMs,
      beginWait(what: string) {
        state.waitingFor = what;
        return () => {
          state.waitingFor = null;
        };
      },
    };
    const ended = turns.take(step, 'repo', request, () => {
      state.hasStarted = true;
      return new Promise<void>((leave) => {
        state.leave = leave;
      });
    });
    return Object.assign(state, { ended });
  };
}

const until = (holds: () => unknown) => vi.waitUntil(holds, { interval: 2, timeout: 10_000 });

test('work that runs alone waits for what is at work, but keeps others waiting only for its allowance', async () => {
  const take = contest();
  const slow = take('slow', BESIDE);
  const alone = take('alone', { what: 'a second try', aloneMs: PATIENCE_MS });
  const later = take('later', BESIDE);
  await until(() => later.waitingFor === 'a second try of run alone');
  await until(() => later.hasStarted);
  expect([alone.waitingFor, later.waitingFor]).toEqual(['a check of run slow', null]);

  slow.leave();
  await until(() => alone.hasStarted);
  const last = take('last', BESIDE);
  await until(() => last.waitingFor);
  await until(() => last.hasStarted);
});

test('nobody waits for work that hangs or is overdue, and a stop ends a wait', async () => {
  const take = contest();
  const install = { what: 'the install', aloneMs: Infinity };
  const hung = take('hung', install);
  const stopped = take('stopped', install);
  const busy = take('busy', { ...install, overdueAfterMs: PATIENCE_MS });
  const last = take('last', install);
  await until(() => stopped.waitingFor);
  stopped.abort.abort();
  await expect(stopped.ended).rejects.toThrow();
  expect([stopped.waitingFor, busy.hasStarted]).toEqual([null, false]);

  hung.quietMs = PATIENCE_MS;
  await until(() => last.waitingFor === 'the install of run busy');
  await until(() => last.hasStarted);
  expect(stopped.hasStarted).toBe(false);
});
