import { expect, test } from 'vitest';
import { sandboxWorks } from './sandbox/availability.ts';
import { makeTestCall } from './test-call.ts';

const sandbox = (await sandboxWorks()) ? 'auto' : 'off';
const probe = (...command: string[]) =>
  makeTestCall(
    { name: 'script', engine: 'command', family: 'test', account: 'script', command },
    { sandbox, passEnv: [], withheld: [], heartbeatMs: 5000 },
    { PATH: process.env.PATH, COUNTERSIGN_HOME: '/nonexistent' },
  ).then((probe) => probe.test);

test('a probe gives the answer and its cost, or the class of failure', async () => {
  const usage = '{"type":"usage","inputTokens":1,"outputTokens":1,"costUsd":0.01}';
  expect(await probe('sh', '-c', `cat >/dev/null; echo '${usage}'; echo ready`)).toMatchObject({
    exit: 'completed',
    message: 'ready',
    costUsd: 0.01,
  });
  const error = '{"type":"error","class":"auth","message":"Log in"}';
  expect(await probe('echo', error)).toMatchObject({ exit: 'auth', message: 'Log in' });
  expect(await probe('no-such-agent')).toMatchObject({ exit: 'not_installed' });
});
