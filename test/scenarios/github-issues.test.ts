import { expect } from 'vitest';
import { test } from '../support/github/index.ts';
import { fields, until } from '../support/index.ts';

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
