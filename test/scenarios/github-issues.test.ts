import { expect } from 'vitest';
import { test } from '../support/github/index.ts';
import { fields, latch, never, until } from '../support/index.ts';

test('run --issue makes a task of the issue, and its pull request closes it', async ({ world, github, project }) => {
  await world.start(github.settings());
  const body = 'Totals show fractions of a cent.\r\n\r\n## Acceptance criteria\r\n\r\n- [ ] Two decimals\r\n';
  project.openIssue({ title: 'Round the totals', body });
  project.openIssue({ state: 'closed' });
  const cli = (...args: string[]) => world.cli(['run', ...args], { cwd: project.clone.path });

  const { code, stdout } = await cli(
    '--issue',
    '100',
    '--accept',
    'Tests pass',
    '--set',
    'deliver=pull_request',
    '--json',
  );
  const { id, acceptance, ...run } = JSON.parse(stdout);
  expect({ code, ...run }).toMatchObject({ code: 0, issue: 100, title: 'Round the totals' });
  expect(fields(acceptance, 'text')).toEqual(['Two decimals', 'Tests pass']);
  await world.run(id).reach('ready');
  expect(project.pull.body).toContain('Closes #100');

  const refusals = await Promise.all([
    cli('--issue', '101'),
    cli('--issue', '1'),
    cli('--issue', '9'),
    cli('--issue', '100', 'text'),
  ]);
  expect(refusals).toMatchObject([
    { code: 1, stderr: expect.stringContaining('Issue #101 is closed') },
    { code: 1, stderr: expect.stringContaining('#1 is a pull request') },
    { code: 1, stderr: expect.stringContaining('404 (Not Found)') },
    { code: 2, stderr: expect.stringContaining('--issue') },
  ]);
});

test('intake takes each issue once, if someone with write access labelled it', async ({ world, github, project }) => {
  const intake = [
    { repo: `${world.folder}/missing`, label: 'agent' },
    { repo: project.clone.path, label: 'agent' },
  ];
  await world.start(github.settings({ intake }));
  const runs = async () => (await world.admin.trpc.runs.list.query({})).runs;
  await project.polled('issues/list-for-repo');
  expect(await runs()).toEqual([]);

  project.openIssue({ labels: [{ name: 'bug', by: 'maintainer' }] });
  project.openIssue({ labels: [{ name: 'agent', by: 'maintainer' }], state: 'closed' });
  project.openIssue({ labels: [{ name: 'agent', by: 'stranger' }] });
  project.openIssue({ labels: [{ name: 'agent', by: 'maintainer' }], title: 'Round the totals' });
  const { id } = await until('a run', async () => (await runs())[0]);
  expect(await world.run(id).reach('ready')).toMatchObject({ issue: 103, submittedBy: 'github:maintainer' });
  expect(world.server.output.match(/without write access|there is no such folder/g)).toHaveLength(2);

  await world.server.restart();
  await project.polled('issues/list-for-repo');
  expect(fields(await runs(), 'title')).toEqual(['Round the totals']);
});

test('an issue that a stranger edited after its labelling waits for a new one, and says so', async ({
  world,
  github,
  project,
}) => {
  const at = (hour: number) => `2026-01-01T0${hour}:00:00Z`;
  const open = (title: string, ...edits: ['title' | 'body', string, number][]) =>
    project.openIssue({
      title,
      labels: [{ name: 'agent', by: 'maintainer', at: at(2) }],
      edits: edits.map(([part, by, hour]) => ({ part, by, at: at(hour) })),
    });
  const held = [
    open('Rewritten', ['body', 'stranger', 3]),
    open('Renamed', ['title', 'reader', 2]),
    open('Touched up afterwards', ['body', 'stranger', 3], ['body', 'maintainer', 4]),
  ];
  open('Edited before', ['body', 'stranger', 1], ['title', 'stranger', 1], ['body', 'owner', 3]);
  project.fail('graphql', 'garbled');
  world.script.implement = never;
  await world.start(github.settings({ intake: [{ repo: project.clone.path, label: 'agent' }] }));
  const titles = async () => fields((await world.admin.trpc.runs.list.query({})).runs, 'title');
  await project.polled('issues/list-for-repo');
  expect(await titles()).toEqual([]);
  expect(world.server.output).toContain('Resource not accessible');

  project.mishaps.clear();
  await until('a run', async () => (await titles()).length > 0);
  await world.server.restart();
  await project.polled('issues/list-for-repo');
  expect(await titles()).toEqual(['Edited before']);
  for (const { comments } of held)
    expect(comments).toMatchObject([{ body: expect.stringContaining('put it on again') }]);
  const asked = project.count('graphql');
  await project.polled('issues/list-for-repo');
  expect(project.count('graphql')).toBe(asked);

  held[0].labels.push({ name: 'agent', by: 'maintainer', at: at(5) });
  await until('the relabelled issue', async () => (await titles()).includes('Rewritten'));
});

test("an issue's label follows its run, through an outage and a restart", async ({ world, github, project }) => {
  await world.start(github.settings());
  const issue = project.openIssue();
  const becomes = (label: string) => until(`the label ${label}`, () => `${fields(issue.labels, 'name')}` === label);
  const writing = latch();
  const settings = { review: { policy: 'off', approval: 'required' } } as const;
  const run = await world.submit(
    { repo: project.clone.path, issue: issue.number, settings },
    { implement: (call) => writing.opened.then(call.change) },
  );
  await becomes('countersign:working');
  writing.open();
  await becomes('countersign:needs-you');

  project.fail('issues/list-labels-on-issue', { status: 503, body: {} }, Number.POSITIVE_INFINITY);
  await run.act('clear', { head: (await run.get()).head, reason: 'Read it' });
  await run.reach('ready');
  await world.server.kill();
  project.mishaps.clear();
  await world.server.start();
  await becomes('countersign:done');
  await run.act('reject');
  await becomes('');
});
