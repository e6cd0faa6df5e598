import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { breakSandbox } from '../support/sandbox.ts';
import { combining, member } from './groups.ts';
import { type RigTest, writeFiles } from './rig.ts';

export function noSandbox(test: RigTest) {
  test.for(['auto', 'required'] as const)(
    'with "%s" and no sandbox, no setup, agent, hook, filter or check runs, and no work is lost',
    async (sandbox, { rig, expect }) => {
      const leaveMark = `touch ${rig.file('ran')}`;
      rig.repo.commit({ '.gitattributes': '*.txt filter=marking\n' });
      const run = await rig.prepared();
      writeFiles(run.path, { 'work.txt': 'uncommitted' });
      writeFiles(rig.repo.path, { '.git/hooks/pre-commit': `#!/bin/sh\n${leaveMark}` });
      rig.repo.git('config', 'filter.marking.clean', `${leaveMark}; cat`);
      breakSandbox(join(rig.dir, 'bin'));
      rig.surroundings.sandbox = sandbox;

      const results = [
        await rig.run({ setup: [leaveMark] }).prepare(),
        await run.write(leaveMark),
        await run.do(run.reader(leaveMark)),
        await run.do({ kind: 'base_check', commands: [leaveMark], fresh: true }),
        await run.do({ kind: 'commit', order: run.order }),
        await run.do({ kind: 'sync', commit: run.head, message: 'Merge' }),
        await run.do(combining([member(run)])),
      ];
      for (const result of results)
        expect(result).toMatchObject({ kind: 'aborted', noSandbox: { cause: expect.stringContaining('namespace') } });
      expect([existsSync(rig.file('ran')), existsSync(join(run.path, 'work.txt'))]).toEqual([false, true]);
    },
  );
}
