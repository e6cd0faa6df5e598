import { expect } from 'vitest';
import { type AgentCall, until } from '../support/index.ts';
import { button, downloadBy, flawsOf, PHONE, press, row, see, showTab, test } from './dashboard.ts';

test('a search counts and shows each match, and the download is what was written', async ({ world, open }) => {
  await world.start();
  const json = '{"id":12345678901234567891,"note":"needle"}';
  // The first match lies across a cut, and the others far into what is one slice.
  const long = `${'x '.repeat(3198)}needle ${'y '.repeat(1500)}needle ${'z '.repeat(1500)}needle ${'w '.repeat(9000)}`;
  const implement = async (call: AgentCall) => {
    for (const text of [long, json]) await call.emit({ type: 'text', text });
    await call.change();
  };
  const run = await world.submit({ settings: { review: { policy: 'off' } } }, { implement });
  const { steps } = await run.reach('ready');
  const page = await open(`/runs/${run.id}/transcript?step=${steps[0].id}`, { viewport: PHONE });
  const transcript = page.getByRole('group', { name: 'Transcript' });
  const showsMatch = () =>
    transcript.evaluate((box) => {
      const [mark, frame] = [box.querySelector('mark[data-current]'), box].map((each) => each?.getBoundingClientRect());
      return mark && mark.top >= frame.top && mark.bottom <= Math.min(frame.bottom, innerHeight);
    });
  const field = page.getByLabel('Search this step');
  await field.fill('NEEDLE');
  for (const place of [1, 2, 3, 4, 1]) {
    await see(page, `${place} of 4`);
    await until(`match ${place} in view`, showsMatch);
    await field.press('Enter');
  }

  await field.fill('12345678901234567891');
  await see(page, '1 of 1');
  await until('the only match in view', showsMatch);
  await transcript.evaluate((box) => box.scrollTo({ top: 0 }));
  await until('the match out of view', async () => !(await showsMatch()));
  await field.press('Enter');
  await until('the only match in view again', showsMatch);

  const text = await downloadBy(page, button(page, 'Download this transcript'));
  for (const entry of [long, json]) expect(text).toContain(`[text] ${entry}\n`);
});

test("an agent's badge follows its test, and the list follows config.yaml", async ({ world, open }) => {
  await world.start();
  const page = await open('/agents');
  const junior = row(page, 'junior');
  const outcomes: [string, (call: AgentCall) => unknown][] = [
    ['Test failed', (call) => call.exit(3)],
    ['Unavailable', (call) => call.fail({ class: 'auth' })],
    ['Ready', () => 'ready'],
  ];
  for (const [badge, review] of outcomes) {
    world.script = { review };
    await press(junior, 'Test');
    await see(junior, new RegExp(`^${badge}$`));
    expect(await flawsOf(page)).toEqual([]);
  }
  world.configure({ agents: { newcomer: {} }, tiers: { standard: ['newcomer'], complex: [] } });
  await press(page, 'Check again');
  await row(page, 'newcomer').waitFor();
});

test('after the base is merged in, an earlier commit keeps its own changes and checks', async ({ world, open }) => {
  await world.start();
  const verify = ['test ! -e moved.txt || test -e fix-1.txt'];
  const run = await world.submit({ settings: { verify, review: { policy: 'off' } } });
  const { head, base } = await run.reach('ready');
  const moved = world.repo.commit({ 'moved.txt': 'on\n' });
  await run.act('merge', { head });
  const { heads, checks } = await run.until('the fix', (now) => now.state === 'ready' && now.head !== head);
  expect(heads.map((each) => each.base)).toEqual([base, moved, moved]);
  expect(checks.filter((check) => check.head === head)).toMatchObject([
    { status: 'passed', mergedWith: null },
    { status: 'failed', mergedWith: 'main' },
  ]);
  expect((await world.cli(['diff', run.id, '--to', head, '--stat'])).stdout).toMatch(/^implement-1.txt +\+1 +-0\n$/);
  expect((await world.cli(['record', run.id])).stdout).toMatch(/merged with `main` \*\*Failed/);

  const page = await open(`/runs/${run.id}/changes`);
  await see(page, '2 files');
  await see(page, /^fix-1.txt$/);
  await page.getByLabel('Compare to').selectOption(head);
  await see(page, /^1 file/);
  expect(await page.getByText(/^(moved|fix-1).txt$/).count()).toBe(0);
  await showTab(page, 'Checks');
  const panel = (name: string) =>
    page.locator('section').filter({ has: page.getByRole('heading', { name, exact: true }) });
  await see(panel(`Commit ${head.slice(0, 7)} merged with main`), 'Failed');
  expect(
    await panel(`Commit ${head.slice(0, 7)}`)
      .getByText(/^(Passed|Failed)/)
      .allTextContents(),
  ).toEqual(['Passed']);
});
