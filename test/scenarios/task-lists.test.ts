import { expect } from 'vitest';
import { fields, never, test, writeFiles } from '../support/index.ts';

test('a list is submitted whole or not at all, and an agent that cannot work is named once', async ({ world }) => {
  world.script = { implement: never };
  writeFiles(world.folder, { 'logged-out.js': "process.exit(process.argv.includes('--version') ? 0 : 1);" });
  await world.start({
    agents: {
      junior: { family: 'acme' },
      away: { engine: 'codex', command: [process.execPath, `${world.folder}/logged-out.js`] },
      gone: { engine: 'command', command: ['no-such-agent'] },
      idle: { engine: 'command', command: ['no-such-spare'] },
      named: { engine: 'command', command: ['no-such-writer'] },
    },
    tiers: { standard: ['junior'], complex: ['away', 'gone'] },
  });
  const submit = (list: string) => {
    writeFiles(world.folder, { 'TODO.md': list });
    return world.cli(['run', '--file', `${world.folder}/TODO.md`, '--each', '--writer', 'junior,named', '--json']);
  };
  expect(await submit('- [ ] One\n- [?] Two')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('TODO.md:2:'),
  });
  expect((await world.admin.trpc.runs.list.query({})).runs).toEqual([]);

  const { stdout, stderr } = await submit('- [ ] One\n- [x] Old\n- [ ] Two');
  expect(fields(JSON.parse(stdout).runs, 'title')).toEqual(['One', 'Two']);
  expect(stderr.match(/No login or key|no-such-\w+/g)).toEqual(['No login or key', 'no-such-agent', 'no-such-writer']);
});
