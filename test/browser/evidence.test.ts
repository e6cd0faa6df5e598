// What a decision needs is on the page where it is made, in full.
import type { Locator } from 'playwright-core';
import { expect } from 'vitest';
import { writeFiles } from '../support/index.ts';
import { decision, dialog, flawsOf, PHONE, press, row, see, showTab, test } from './dashboard.ts';
import { submitDisputed, submitEndless } from './stories.ts';

const UNREVIEWED = { review: { policy: 'off' } } as const;

/** Waits until no scrolling is needed to see it. */
async function expectInView(locator: Locator) {
  await locator.waitFor();
  const isInView = (element: Element) =>
    new Promise((resolve) => new IntersectionObserver(([entry]) => resolve(entry?.isIntersecting)).observe(element));
  await expect.poll(() => locator.evaluate(isInView), { timeout: 20_000 }).toBe(true);
}

test('a check is watched while it runs, and once it has failed it opens at its failure', async ({ world, open }) => {
  const gate = world.scratch('gate');
  const script = `echo warming up; until [ -e ${gate} ]; do sleep 0.05; done; seq 300; echo "not ok 7 - rounds"; seq 300; exit 1`;
  const repo = world.newRepo({ 'check.sh': script, 'countersign.yaml': 'verify: [sh check.sh]' });
  await world.start();
  const first = await world.submit({ repo: repo.path, title: 'First' });
  const page = await open(`/runs/${first.id}/checks`);
  await see(page.getByRole('group', { name: 'The output so far' }), 'warming up');
  await see(page, /^sh check\.sh$/);
  expect(await flawsOf(page)).toEqual([]);
  expect((await world.cli(['show', first.id])).stdout).toMatch(/At work\n.*sh check\.sh/);

  const second = await world.submit({ repo: repo.path, title: 'Second' });
  await page.goto(`${world.server.url}/runs/${second.id}`);
  await see(page, `Waiting for the base check of run ${first.id}`);
  await page.goBack();

  writeFiles(world.scratch(''), { gate: '' });
  await first.reach('base_failing');
  await expectInView(decision(page).getByText('not ok 7', { exact: false }).last());
  expect((await world.cli(['show', first.id])).stdout).toContain('│ not ok 7 - rounds');

  // The second run is given the first one's result, and all of its output.
  await second.reach('base_failing');
  await page.goto(`${world.server.url}/runs/${second.id}/checks`);
  const output = page.getByRole('group', { name: 'The output of sh check.sh' });
  await output.scrollIntoViewIfNeeded();
  await expectInView(output.locator('mark'));
  await page.getByRole('link', { name: 'Read the whole output' }).click();
  await expectInView(page.getByRole('group', { name: 'Transcript' }).getByText('not ok 7'));
  const { stdout } = await world.cli(['logs', second.id, '--step', '2']);
  expect(stdout).toMatch(/already been run[^$]*\$ sh check\.sh.*warming up/s);
});

test('a ready run says why it has not landed, and the filter finds it by that', async ({ world, open }) => {
  await world.start();
  const run = await world.submit({ title: 'Unchecked', settings: { deliver: 'merge' } });
  const other = await world.submit({ title: 'Idle', settings: UNREVIEWED }, { implement: () => 'Nothing to do.' });
  await Promise.all([run.reach('ready'), other.reach('no_change')]);
  const page = await open();
  await see(row(page, 'Unchecked'), 'it has no checks');
  const filter = page.getByPlaceholder('Filter runs');
  await filter.fill('changed nothing');
  await row(page, 'Unchecked').waitFor({ state: 'detached' });
  await row(page, 'Idle').waitFor();
  await filter.fill('no checks');
  await row(page, 'Idle').waitFor({ state: 'detached' });
  await row(page, 'Unchecked').getByRole('link', { name: 'Unchecked' }).click();
  await see(page.getByRole('region', { name: 'Progress' }), /merge it, because it has no checks/);
});

test('a long question is whole where it is answered, as Markdown', async ({ world, open }) => {
  const options = Array.from({ length: 200 }, (_, n) => `- Option ${n} keeps the totals as they are today.`);
  const question = `I found **two** ledgers.\n\n${options.join('\n')}\n\nWhich one is right?`;
  await world.start();
  const run = await world.submit({ title: 'Asks' }, { implement: () => ({ status: 'blocked', question }) });
  await run.reach('agent_blocked');
  const page = await open('/', { viewport: PHONE });
  await press(row(page, 'Asks'), /^(Answer|Revise)/);
  await see(dialog(page), 'Which one is right?');
  expect(await dialog(page).locator('strong').textContent()).toBe('two');
  expect(await flawsOf(page)).toEqual([]);
  expect((await world.cli(['show', run.id])).stdout).toMatch(/│ I found.*Option 100.*│ Which one is right\?/s);
});

test('a finding shows its own line however its path is written, and leads to it', async ({ world, open }) => {
  const numbered = (word: string) => Array.from({ length: 300 }, (_, n) => `${word} ${n + 1}.\n`).join('');
  const repo = world.newRepo({ 'src/old.ts': numbered('old'), 'new.ts': 'Another file of that name.\n' });
  await world.start();
  const run = await world.submit(
    { repo: repo.path, settings: { review: { policy: 'diff_only', rounds: 1 } } },
    {
      implement: (call) => call.write('src/new.ts', numbered('new')),
      review: (call) =>
        call.objection(
          { text: 'It is **relative**', file: './src/new.ts', line: 20 },
          { text: 'It is absolute', file: `${call.cwd}/src/new.ts`, line: 250 },
          { text: 'It is untouched', file: 'src/old.ts:40' },
        ),
    },
  );
  await run.reach('review_ceiling');
  const page = await open(`/runs/${run.id}`);
  for (const line of ['new 20.', 'new 250.', 'old 40.']) await see(decision(page), line);
  await decision(page).locator('strong', { hasText: 'relative' }).waitFor();
  expect(await flawsOf(page)).toEqual([]);
  const diff = page.getByRole('group', { name: 'Diff' });
  await decision(page).getByRole('link', { name: 'src/new.ts:250' }).click();
  await expectInView(diff.getByText('new 250.'));
  await expectInView(diff.getByText('It is absolute'));
  await decision(page).getByRole('link', { name: 'src/old.ts:40' }).click();
  await expectInView(diff.getByText('old 40.'));
  expect((await world.cli(['show', run.id])).stdout).toMatch(/F-2 +src\/new\.ts:250 +│ new 250\./);
});

test('changes of mode, line ends and links are named', async ({ world, open }) => {
  const repo = world.newRepo({ 'a-run.txt': 'go\n', 'b-ends.txt': 'one\ntwo\n', 'c-swap.txt': 'was a file\n' });
  const edits = `chmod +x a-run.txt; printf 'one\\r\\ntwo\\r\\n' > b-ends.txt; ln -sf a-run.txt c-swap.txt; ln -s ../out d-link`;
  await world.start();
  const run = await world.submit(
    { repo: repo.path, settings: UNREVIEWED },
    { implement: (call) => call.sh(edits).then(() => 'Done.') },
  );
  await run.reach('ready');
  const page = await open(`/runs/${run.id}/changes`);
  const { stdout } = await world.cli(['diff', run.id, '--stat']);
  for (const note of [
    'Made executable',
    'Line ends changed from LF to CRLF',
    'Changed from file to symbolic link to a-run.txt',
    'New symbolic link to ../out',
  ]) {
    await see(page.getByRole('group', { name: 'Diff' }), note);
    expect(stdout).toContain(note);
  }
  await see(page.getByRole('group', { name: 'Diff' }), 'one<CR>');
  await see(page.getByRole('group', { name: 'Diff' }), 'was a file');
  expect((await world.cli(['diff', run.id])).stdout).toContain('+one\\u000d');
});

test('a transcript says whose it is, and the cost is summed by agent', async ({ world, open }) => {
  await world.start();
  const run = await submitDisputed(world, 'Round invoices');
  const page = await open(`/runs/${run.id}/transcript`);
  await page.getByRole('heading', { name: /^Adjudicat.* by judge/ }).waitFor();
  await showTab(page, 'Cost');
  const junior = page.getByRole('group', { name: 'Cost by agent' }).getByRole('row', { name: /^junior/ });
  await junior.waitFor();
  expect((await junior.getByRole('cell').allTextContents()).slice(0, 2)).toEqual(['$0.20+', '2']);
  expect((await world.cli(['show', run.id])).stdout).toMatch(/Cost by agent\n +junior +\$0\.20\+ +2 calls/);
});

test("an agent's Markdown looks the same in its transcript, the history and the rounds", async ({ world, open }) => {
  const steps = Array.from({ length: 60 }, (_, n) => `- step ${n}`).join('\n');
  await world.start();
  const run = await world.submit(
    { settings: { review: { policy: 'diff_only' } } },
    {
      async implement(call) {
        await call.emit({ type: 'text', text: `My **plan**:\n\n${steps}` });
        await call.change();
        return { status: 'done', summary: 'It is **written**.', concerns: ['It is **untested**.'] };
      },
      review: (call) => call.approval({ summary: 'It is **sound**.' }),
    },
  );
  const [writing] = (await run.reach('ready')).steps;
  const page = await open(`/runs/${run.id}/transcript?step=${writing.id}`);
  const bold = (word: string) => page.locator('strong', { hasText: word }).first().waitFor();
  await bold('plan');
  expect(await page.getByRole('group', { name: 'Transcript' }).getByRole('listitem').count()).toBe(60);
  await page.getByPlaceholder('Search this step').fill('step 59');
  await expectInView(page.locator('mark'));
  await showTab(page, 'Timeline');
  await Promise.all([bold('written'), bold('untested')]);
  await showTab(page, 'Rounds');
  await bold('sound');
});

test('on a phone a toast covers nothing', async ({ world, open }) => {
  await world.start();
  const run = await submitEndless(world, 'Endless');
  await run.call('implement');
  const page = await open(`/runs/${run.id}`, { viewport: PHONE });
  await press(page, /^Stop/);
  await press(dialog(page), /^Stop/);
  const toast = page.locator('[data-sonner-toast]');
  await toast.hover();
  const [box, pages, main] = await Promise.all(
    [toast, page.getByRole('navigation', { name: 'Pages' }), page.getByRole('main')].map((each) => each.boundingBox()),
  );
  expect(box?.y).toBeGreaterThanOrEqual(Number(pages?.y) + Number(pages?.height));
  expect(main?.y).toBeGreaterThanOrEqual(Number(box?.y) + Number(box?.height));
});
