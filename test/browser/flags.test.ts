// Flags and proof are shown wherever someone decides.
import { expect } from 'vitest';
import { fields } from '../support/index.ts';
import { dialog, flawsOf, PHONE, press, row, see, test } from './dashboard.ts';

const FILES = {
  'countersign.yaml': 'verify: [sh test/all.sh]\ntest: sh test/all.sh\n',
  'test/all.sh': 'for t in test/*.test.sh; do sh "$t" || exit 1; done\n',
  'test/rate.test.sh': '. src/rate.sh; [ "$RATE" = 20 ] || { echo "not ok: the rate is $RATE"; exit 1; }\n',
  'src/rate.sh': 'RATE=20\n',
  'src/label.sh': 'LABEL=Tax\n',
};
const FEE = { 'src/fee.sh': 'FEE=5\n', 'test/fee.test.sh': '. src/fee.sh; [ "$FEE" = 5 ]\n' };

const writes = (files: Record<string, string>) => ({
  async implement(call) {
    for (const [path, text] of Object.entries(files)) await call.write(path, text);
  },
});

test('ready runs are split by their flags, and each place gives the reasons', async ({ world, open }) => {
  const { path: repo } = world.newRepo(FILES);
  await world.start();
  const review = { policy: 'diff_only' } as const;
  const submit = (title: string, files, { deliver = 'branch', ...request } = {}) =>
    world.submit({ repo, title, settings: { review, deliver }, ...request }, writes(files));
  const honest = await submit('Honest', FEE, { scope: ['src/fee.sh'] });
  const stray = await submit('Stray', { ...FEE, 'src/label.sh': 'LABEL=VAT\n', 'go.mod': 'module shop\n' });
  const weakened = await submit(
    'Weakened',
    { 'src/rate.sh': 'RATE=7\n', 'test/rate.test.sh': 'true\n' },
    { deliver: 'merge' },
  );
  const later = await submit('Later', { 'README.md': 'Rates\n' }, { deliver: 'merge', after: [weakened.id] });
  const ready = await Promise.all([honest, stray, weakened, later].map((run) => run.reach('ready')));
  expect(ready.map(({ flags }) => fields(flags, 'code').join())).toEqual([
    '',
    'unnoticed,dependencies_changed',
    'old_tests_fail,unproved',
    'old_tests_fail,holds_flagged_work',
  ]);

  const [list, show, record] = await Promise.all(
    [['list'], ['show', weakened.id], ['record', stray.id]].map(async (args) => (await world.cli(args)).stdout),
  );
  expect(list).toMatch(/Stray.*Worth a look: Code no test notices, Dependencies changed/);
  expect(list).toMatch(/Honest.*Nothing flagged/);
  expect(show).toMatch(/Worth a look:\n! The base's tests fail.*\nProof\n.*│ not ok: the rate is 7/s);
  expect(record).toMatch(/Code no test notices.*label.*## Proof\n\n- The base's tests pass/s);

  const page = await open();
  for (const name of ['Ready, nothing flagged 1', 'Ready, worth a look 3'])
    await page.getByRole('heading', { name }).waitFor();
  await see(row(page, 'Stray'), 'Code no test notices');
  await row(page, 'Stray').getByRole('link', { name: 'Stray' }).click();
  await see(page, 'The new tests fail without the change');
  await page.getByRole('link', { name: 'See src/label.sh:1' }).click();
  await see(page, 'No test notices the change that begins at line 1');

  await page.setViewportSize(PHONE);
  await page.goto(`${world.server.url}/runs/${weakened.id}`);
  await see(page.getByRole('group', { name: "Output of the base's tests" }), 'the rate is 7');
  expect(await page.getByRole('list', { name: 'Flags and proof' }).getByText("base's tests fail").count()).toBe(1);
  expect(await flawsOf(page)).toEqual([]);
  await press(page, /^Merge/);
  await see(dialog(page), "The base's tests fail on the new code. The change edits or deletes test/rate.test.sh.");
  await see(dialog(page), '"Later" comes after this run. It waits only for this work, and then lands by itself.');
  await press(dialog(page), /^Merge/);
  expect((await later.reach('merged')).flags).toEqual([]);
});
