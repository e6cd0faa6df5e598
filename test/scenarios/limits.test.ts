import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { formatBytes, formatCount, INPUT_LIMITS } from '@countersign/shared';
import { expect } from 'vitest';
import { FAILURES_PER_MINUTE } from '../../apps/server/src/access/failure-limit.ts';
import { TRAFFIC_LIMITS } from '../../apps/server/src/api/limits.ts';
import { MAX_LINE_BYTES } from '../../apps/server/src/execution/jobs/agent/agent-process.ts';
import * as transcript from '../../apps/server/src/execution/transcript.ts';
import { MAX_UNFINISHED_RUNS } from '../../apps/server/src/runtime/requests/requests.ts';
import { MAX_FILE_BYTES } from '../../apps/server/src/workspace/commits/guard.ts';
import * as diff from '../../apps/server/src/workspace/history/diff.ts';
import { test } from '../support/bare-api.ts';

test("the table of limits has the code's constants, and no others", () => {
  const constants = {
    ...INPUT_LIMITS,
    ...TRAFFIC_LIMITS,
    unfinishedRuns: MAX_UNFINISHED_RUNS,
    wrongTokensPerMinute: FAILURES_PER_MINUTE,
    agentLineBytes: MAX_LINE_BYTES,
    transcriptEntryChars: transcript.ENTRY_CHARS,
    transcriptBytes: transcript.MAX_BYTES,
    diffFileBytes: diff.FILE_BYTES,
    diffBytes: diff.TOTAL_BYTES,
    committedFileBytes: MAX_FILE_BYTES,
  };
  const written = (name: string, value: number) =>
    name.includes('Bytes') ? formatBytes(value) : name.endsWith('Ms') ? `${value / 1000} s` : formatCount(value);
  const page = readFileSync(new URL('../../docs/limits.md', import.meta.url), 'utf8');
  const rows = [...page.matchAll(/^\|[^|]+\| ([^|]+) \|[^|]+\| `(\w+)` \|$/gm)].map(([, limit, name]) => [name, limit]);
  expect(rows.sort()).toEqual(
    Object.entries(constants)
      .map(([name, value]) => [name, written(name, value)])
      .sort(),
  );
});

const unknownSettings = (count: number) => ({
  repo: '/somewhere',
  task: 'Do it.',
  settings: Object.fromEntries(Array.from({ length: count }, (_, n) => [`k${n}`, 1])),
});

test('a request is counted before it is validated, and few of its problems are listed', async ({ api }) => {
  const tooMany = 'more than the limit of 25,000 values';
  const overRest = async (count: number) =>
    (await api.admin.rest('POST', '/runs', unknownSettings(count))).body.message;
  expect(await overRest(100_000)).toContain(tooMany);
  expect((await overRest(20_000)).split('\n').slice(10)).toEqual(['…and 19990 more.']);
  await expect(api.admin.trpc.runs.submit.mutate(unknownSettings(30_000))).rejects.toThrow(tooMany);

  const socket = await api.admin.connect();
  const overSocket = async (message: object) => {
    socket.send(JSON.stringify(message));
    return JSON.parse(String((await once(socket, 'message'))[0]));
  };
  const call = (id: number, count: number) => ({
    id,
    method: 'mutation',
    params: { path: 'runs.submit', input: unknownSettings(count) },
  });
  const error = { message: expect.stringContaining(tooMany) };
  expect(await overSocket(call(1, 30_000))).toMatchObject({ id: 1, error });
  expect(await overSocket([call(2, 20_000), call(3, 20_000)])).toMatchObject({ error });

  const batch = JSON.stringify({ 0: unknownSettings(20_000), 1: unknownSettings(20_000) });
  const options = { method: 'POST', body: batch, headers: { 'content-type': 'application/json' } };
  expect(await (await api.admin.fetch('/trpc/runs.submit,runs.submit?batch=1', options)).text()).toContain(tooMany);
});
