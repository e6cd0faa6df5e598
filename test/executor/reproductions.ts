import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { RigTest } from './rig.ts';

export function reproductions(test: RigTest) {
  test('each reproduction gets a clean checkout, and cannot write outside it', async ({ rig, expect }) => {
    symlinkSync(rig.dir, join(rig.repo.path, 'out'));
    symlinkSync(join(rig.dir, 'target'), join(rig.repo.path, 'link'));
    rig.repo.commit({ 'price.js': 'real', 'price.test.js': 'real' });
    const run = await rig.prepared({ env: { MODE: 'test' } });
    const cases = [
      ['fails', 'cat a/b.txt; echo $MODE; rm price.js; exit 1', { 'a/b.txt': 'shown ' }, /^shown test$/],
      ['passes', 'test ! -e a && cat price.*js', { 'price.test.js': '+mine' }, /^real\+mine$/],
      ['inconclusive', 'false', { 'price.js': 'broken' }, /may replace only tests/],
      ['inconclusive', 'false', { 'out/escaped': '' }, /out is a link/],
      ['inconclusive', 'no-such-tool', {}, /not found/],
    ] as const;
    const work = { kind: 'reproduce', head: run.head, testFiles: ['**/*.test.*'], timeoutMs: 20_000 } as const;
    const fresh = cases.map(([, command, files], index) => ({ finding: `F-${index}`, command, files, isNew: true }));
    const again = { finding: 'F-9', command: 'cat link', files: { link: 'mine' }, isNew: false };
    expect(await run.do({ ...work, reproductions: [...fresh, again] })).toMatchObject({
      results: [
        ...cases.map(([outcome, , , output]) => ({ outcome, output: expect.stringMatching(output) })),
        { finding: 'F-9', outcome: 'passes', output: 'mine' },
      ],
    });
    expect(['escaped', 'target'].filter((name) => existsSync(join(rig.dir, name)))).toEqual([]);
    expect([run.has('a'), run.changed]).toEqual([false, []]);

    const hangs = { ...again, command: 'sleep 60' };
    const lost = { head: '1'.repeat(40), otherwise: run.head };
    expect(await run.do({ ...work, ...lost, timeoutMs: 200, reproductions: [hangs] })).toMatchObject({
      ranAt: run.head,
      results: [{ outcome: 'inconclusive', output: expect.stringContaining('timed out') }],
    });
  });
}
