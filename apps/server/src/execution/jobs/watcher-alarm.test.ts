import { expect, onTestFinished, test, vi } from 'vitest';
import { watches } from '../../core/patterns/watching.ts';
import { clock } from '../clock.ts';
import { WatcherAlarm } from './watcher-alarm.ts';

test('a watcher is known in a command, and in the scripts that it calls', () => {
  const scripts = { test: 'npm run unit', unit: 'jest --watchAll', loop: 'npm run loop', auto: 'is-ci once unit' };
  const watching = ['npm test', 'tsc -p . -w', 'cargo watch -x test', 'nodemon --exec mocha', "sh -c 'node --watch'"];
  const others = ['npm test -- --watchAll=false', 'yarn loop', 'pnpm auto', 'jest --watchman', 'npm test -w a --run'];
  expect([...watching, ...others].filter((line) => watches(line, scripts))).toEqual(watching);
});

test.each([
  [true, ['3 passed'], true],
  [false, ['12:00:01 - Found 0 errors. Watching for file changes.', ''], true],
  [false, [' PASS  Waiting for file changes...', 'press h to show help'], true],
  [false, ['✓ keeps watching for changes'], false],
  [false, ['Watching for changes', ...Array(20).fill('ok')], false],
])('asked for: %s, and quiet after %j: the alarm is set: %s', (isAskedFor, lines, isSet) => {
  const timers = new Set<() => void>();
  const after = vi.spyOn(clock, 'after').mockImplementation((_, ring) => {
    timers.add(ring);
    return () => timers.delete(ring);
  });
  onTestFinished(() => after.mockRestore());
  const alarm = new WatcherAlarm(isAskedFor, () => {});
  for (const line of lines) alarm.saw(line);
  expect(timers.size > 0).toBe(isSet);
});
