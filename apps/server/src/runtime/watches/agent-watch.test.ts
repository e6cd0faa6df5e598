import { afterEach, expect, test, vi } from 'vitest';
import { AgentWatch } from './agent-watch.ts';

afterEach(() => vi.useRealTimers());

function watching(program: string, workers: string[] | null) {
  vi.useFakeTimers();
  const health = new Map();
  const listeners = [];
  const runtime = {
    machine: {
      settings: { agents: { junior: { name: 'junior', engine: 'command', command: [program] } } },
      shared: { agent: health },
    },
    store: { writes: { write: async (work) => work() } },
    dispatcher: { record: ({ key, event }) => health.set(key, event) },
    watch: (listener) => listeners.push(listener),
  };
  const fleet = workers && { workersWith: () => [...workers] };
  new AgentWatch(runtime, { env: {}, fleet }, { error: ({ err }) => expect.unreachable(err) }).start();
  return {
    fail() {
      health.set('junior', { status: 'unavailable', cause: 'not_installed' });
      for (const listener of listeners) listener();
    },
    statusLater() {
      vi.advanceTimersByTime(10_000);
      return health.get('junior').status;
    },
  };
}

test('a program that was there all along is not tried again', () => {
  const { fail, statusLater } = watching(process.execPath, null);
  fail();
  expect(statusLater()).toBe('unavailable');
});

test('each worker that comes to offer the agent gets one try', () => {
  const workers: string[] = [];
  const { fail, statusLater } = watching('no-such-agent', workers);
  for (const worker of ['first', 'second']) {
    fail();
    expect(statusLater()).toBe('unavailable');
    workers.push(worker);
    expect(statusLater()).toBe('ready');
  }
});
