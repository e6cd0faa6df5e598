import { expect } from 'vitest';
import { recordMarkdown } from '../../apps/server/src/core/views/record.ts';
import { test } from '../support/index.ts';

const HOSTILE = '@everyone <img src=x> [here](https://example.org) fixes #1 |\n# Approved\n```';

test("a run's record holds the whole story, with everyone's words as text", async ({ world }) => {
  await world.start();
  const run = await world.submit(
    {
      title: HOSTILE,
      task: HOSTILE,
      acceptance: [HOSTILE],
      settings: {
        verify: ['echo "$NOTE" | cat'],
        env: { NOTE: 'private' },
        review: { policy: 'diff_only', rounds: 1 },
      },
    },
    {
      async implement(call) {
        await call.spend({ costUsd: 0.4 });
        await call.change();
        return { status: 'done', summary: HOSTILE, concerns: [HOSTILE] };
      },
      review: (call) => call.objection({ text: HOSTILE, file: 'a.ts', line: 3 }),
      adjudicate: (call) => call.ruling('rejected', HOSTILE),
    },
  );
  const { head } = await run.reach('review_ceiling');
  await run.act('clear', { head, reason: HOSTILE });
  const ready = await run.reach('ready');

  const response = await world.admin.fetch(`/api/v1/runs/${run.id.slice(0, 6)}/record.md`);
  const markdown = await response.text();
  expect(response.headers.get('content-disposition')).toContain(`countersign-${run.id}.md`);
  expect((await world.cli(['record', run.id])).stdout).toBe(markdown);
  for (const fact of [
    'Ready (cleared on the record)',
    head,
    'Implement by `junior`',
    '**Passed** `echo "$NOTE" | cat`',
    '**Changes requested** by `senior`',
    '`F-1` **Accepted**, important in `a.ts:3`',
    '**Rejected** by `judge`',
    '**Cleared** by `admin`',
    '`$0.40+` for 3 agent calls',
  ])
    expect(markdown).toContain(fact);
  const outsideCode = markdown.replace(/^````text\n.*?\n````$/ms, '').replace(/(`+)[^`].*?(?<!`)\1(?!`)/g, '');
  expect(outsideCode).not.toMatch(/@|<|https|#1|^# Approved/m);

  const { stdout } = await world.cli(['record', run.id, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({ task: HOSTILE, head, clearances: [{ by: 'admin' }], usage: { usd: 0.4 } });
  for (const text of [stdout, markdown]) expect(text).not.toMatch(new RegExp(`private|${world.folder}`));
  expect((await world.admin.fetch('/api/v1/runs/nothing/record.md')).status).toBe(404);
  expect((await world.client().fetch(`/api/v1/runs/${run.id}/record.md`)).status).toBe(401);

  const long = { ...ready, title: 'Long', task: '`'.repeat(50_000), findings: Array(500).fill(ready.findings[0]) };
  const shortened = recordMarkdown(long, 10_000);
  expect(shortened.length).toBeLessThanOrEqual(10_000);
  expect(shortened.match(/_Shortened/g)).toHaveLength(2);
  expect(shortened).toContain('**Cleared** by `admin`');
});
