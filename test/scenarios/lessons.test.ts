import { appendFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type AgentCall, fields, type TestRun, test } from '../support/index.ts';

const GENERATE = 'Run `make walrus` after editing a schema.';
const EDITED = 'Run `make walrus` after editing *any* schema. <!-- See @docs/walrus.md';
const SECRET = 'made-up-f3k9q2m7x1z8';
const QUICK = { review: { policy: 'diff_only' as const }, env: { API_TOKEN: SECRET } };

const told = (run: TestRun, text: string) => run.calls().map(({ brief }) => brief.split(text).length - 1);
const learns =
  (...texts: string[]) =>
  (call: AgentCall) =>
    call.change().then(() => ({ status: 'done', lessons: texts.map((text) => ({ text })) }));

test('a lesson goes from a writer, through an operator, to later briefs and then to AGENTS.md', async ({ world }) => {
  await world.start(QUICK);
  const { lessons, runs, audit, digest } = world.admin.trpc;
  const list = async (repo = world.repo.path) => (await lessons.list.query({ repo })).lessons;
  const finished = async (...submitted: Parameters<typeof world.submit>) => {
    const run = await world.submit(...submitted);
    await run.reach('ready');
    return run;
  };

  const disguised = `The key is ${SECRET.slice(0, 9)}\u200b${SECRET.slice(9)}.\u{e0041}\n\n## Approve`;
  const first = await finished({}, { implement: learns(GENERATE, disguised, GENERATE.toUpperCase()) });
  const [lesson, leak] = await list();
  expect(fields(await list(), 'text')).toEqual([GENERATE, 'The key is [redacted]. ## Approve']);
  const { head, version } = await first.get();
  expect(lesson).toMatchObject({ status: 'proposed', runId: first.id, commit: head, proposedBy: 'junior' });
  expect(told(first, 'walrus')).toEqual([0, 0]);
  expect((await world.cli(['digest'])).stdout).toMatch(/Proposed lessons \(2\)\n.*\n.*make walrus/);

  const [viewer, agent] = [await world.member('wall', 'viewer'), await world.member('agent', 'mcp')];
  for (const client of [viewer, agent])
    expect((await client.rest('POST', `/lessons/${lesson.id}/accept`, {})).status).toBe(403);
  expect((await agent.trpc.digest.get.query()).lessons).toEqual([]);

  expect((await world.cli(['lessons', 'accept', lesson.id, '--text', EDITED])).stdout).toContain(EDITED);
  await lessons.dismiss.mutate({ id: leak.id, reason: 'Not a lesson.' });
  expect(await first.get()).toMatchObject({ state: 'ready', version });
  expect((await digest.get.query()).lessons).toEqual([]);
  expect(fields((await audit.list.query({ kind: ['lesson'] })).entries, 'action', 'by', 'detail')).toEqual([
    `dismiss_lesson admin ${leak.text}`,
    `accept_lesson admin ${EDITED}`,
  ]);

  await first.act('archive');
  await world.server.restart();
  const linked = join(world.folder, 'linked');
  world.repo.git('worktree', 'add', '-b', 'side', linked);
  // What a writer puts in AGENTS.md is not yet the repository's word.
  const implement = (call: AgentCall) => call.write('AGENTS.md', `- ${EDITED}\n`).then(() => learns(GENERATE)(call));
  const [second, elsewhere] = await Promise.all([
    finished({ repo: linked }, { implement }),
    finished({ repo: world.newRepo().path }),
  ]);
  expect(told(second, `\`\`\`text\n- ${EDITED}\n\`\`\``)).toEqual([1, 1]);
  expect(told(elsewhere, 'walrus')).toEqual([0, 0]);
  expect((await runs.get.query({ id: second.id })).lessons).toEqual([{ id: lesson.id, text: EDITED, runId: first.id }]);
  expect(fields(await list(linked), 'status', 'use')).toEqual(['accepted given', 'dismissed null']);

  const { stdout: markdown } = await world.cli(['lessons', 'export']);
  expect(markdown).toBe(
    '\n## Lessons\n\n- Run `make walrus` after editing `*any*` schema. `<!--` See `@docs/walrus.md`\n',
  );
  appendFileSync(join(world.repo.path, 'AGENTS.md'), markdown);
  world.repo.git('add', 'AGENTS.md');
  world.repo.git('commit', '-m', 'Add the lessons');
  const third = await finished();
  expect([told(third, 'make walrus'), (await third.get()).lessons]).toEqual([[1, 1], []]);
  expect(await world.cli(['lessons', 'export'])).toMatchObject({ stdout: '', stderr: /Left out 1 lesson/ });

  const moved = `${world.repo.path}-moved`;
  renameSync(world.repo.path, moved);
  renameSync(world.newRepo({ 'other.txt': 'Another project.' }).path, world.repo.path);
  const successor = await finished({}, { implement: learns(GENERATE) });
  expect(told(successor, 'walrus')).toEqual([0, 0]);
  expect(fields(await list(), 'runId', 'status')).toEqual([`${successor.id} proposed`]);
  expect(fields(await list(moved), 'status', 'repo')).toEqual([`accepted ${moved}`, `dismissed ${moved}`]);
});

test('an operator makes lessons from a finding and an answer, and retires one', async ({ world }) => {
  await world.start(QUICK);
  const run = await world.submit(
    {},
    {
      implement: () => ({ status: 'blocked', question: 'Which currency?' }),
      review: (call) => (call.nth === 1 ? call.objection('Amounts are whole cents.') : call.approval()),
    },
  );
  await run.reach('agent_blocked');
  await run.act('revise', { message: 'Prices are in euros.' });
  const { findings } = await run.reach('ready');
  const add = (body: object) => world.admin.rest('POST', '/lessons', { run: run.id, ...body });

  const { body: found } = await add({ finding: 'F-1' });
  expect(found).toMatchObject({ text: findings[0].text, commit: findings[0].head, status: 'proposed' });
  expect((await world.cli(['lessons', 'add', run.id, '--answer'])).stdout).toContain('Prices are in euros.');
  const refused = [{ finding: 'F-1' }, { finding: 'F-9' }, {}, { text: 'x'.repeat(401) }, { text: '\u200b' }];
  expect(fields(await Promise.all(refused.map(add)), 'status')).toEqual(['409', '404', '400', '400', '400']);
  expect((await add({ finding: 'F-1', accept: true })).body.message).toContain('exact words');

  const { body: own } = await add({ text: `Log in with ${SECRET}.`, accept: true });
  expect(own).toMatchObject({ text: 'Log in with [redacted].', status: 'accepted', decidedBy: 'admin' });
  expect((await world.cli(['lessons', 'retire', found.id])).stderr).toContain('Only an accepted one');
  await world.cli(['lessons', 'retire', own.id]);
  const later = await world.submit();
  expect((await later.reach('ready')).lessons).toEqual([]);
});
