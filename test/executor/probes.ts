import { expect } from 'vitest';
import type { ProveWork } from '../../apps/server/src/core/model/jobs.ts';
import type { Rig, RigTest } from './rig.ts';

const COMMAND = 'for each in test/*.sh; do sh $each || exit 1; done';
const source = (price: number, label: string) => `price=${price}\n${'true\n'.repeat(10)}label=${label}\n`;
const testOf = (condition: string) => `. ./shop.sh; test ${condition} || { echo "the price is $price"; exit 1; }\n`;
const write = (path: string, text: string) => `printf %s '${text}' > ${path}`;

async function prove(rig: Rig, writes: string[], more: Partial<ProveWork> = {}, oldTest = testOf('$price -lt 5')) {
  rig.repo.commit({ 'shop.sh': source(1, 'a'), 'test/old.sh': oldTest });
  const run = await rig.prepared();
  await run.write(writes.join('\n'));
  const { head } = run;
  const passed = [{ command: COMMAND, durationMs: 10 }];
  const work = { head, command: COMMAND, testFiles: ['test/**'], timeMs: null, headChecks: passed, baseChecks: passed };
  const result = await run.do({ kind: 'prove', ...work, ...more });
  if (result.kind !== 'prove') throw new Error(JSON.stringify(result));
  expect([result.proof.head, run.head]).toEqual([head, head]);
  return result.proof;
}

export function probes(test: RigTest) {
  test('a fix is proved by its test, and a hunk that no test notices is named', async ({ rig }) => {
    const proof = await prove(rig, [write('shop.sh', source(2, 'b')), write('test/new.sh', testOf('$price = 2'))]);
    expect(proof).toMatchObject({
      oldTests: 'passed',
      newTests: 'proved',
      unnoticed: [{ file: 'shop.sh', line: 12 }],
      hunks: { total: 2, untried: 0 },
      output: { newTests: 'the price is 1' },
    });
  });

  test('a weakened test is found out, also where no check has run the tests', async ({ rig }) => {
    const writes = [write('shop.sh', source(9, 'a')), write('test/old.sh', 'true')];
    expect(await prove(rig, writes, { headChecks: [], baseChecks: [] })).toMatchObject({
      oldTests: 'failed',
      newTests: 'unproved',
      changedTests: ['test/old.sh'],
      output: { oldTests: 'the price is 9' },
    });
  });

  test('old tests that hang are ended within the time for probes, and accuse nobody', async ({ rig }) => {
    const writes = [write('shop.sh', source(9, 'a')), write('test/old.sh', 'true')];
    const proof = await prove(rig, writes, { timeMs: 6000 }, '. ./shop.sh; test $price = 1 || sleep 60');
    expect([proof.oldTests, proof.notes[0]]).toEqual(['inconclusive', expect.stringContaining('in time')]);
  });
}
