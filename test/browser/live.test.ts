import { expect } from 'vitest';
import { latch, never } from '../support/index.ts';
import { button, decision, dialog, downloadBy, press, row, see, showTab, test } from './dashboard.ts';
import { submitEndless } from './stories.ts';

test('across a server restart the page says so, and loses and repeats nothing', async ({ world, open }) => {
  await world.start();
  const run = await world.submit(
    { title: 'Outlives the server' },
    { implement: (call) => call.emit({ type: 'text', text: 'line one' }).then(never) },
  );
  const other = await world.submit({ title: 'Ends meanwhile' }, { implement: never });
  const [list, page] = await Promise.all([open(), open(`/runs/${run.id}/transcript`)]);
  const transcript = page.getByRole('group', { name: 'Transcript' });
  await see(transcript, 'line one');
  await Promise.all([row(list, 'Ends meanwhile').waitFor(), other.call('implement')]);

  await world.server.kill();
  await see(page, 'Connection lost');
  const writer = await run.call('implement');
  await writer.emit({ type: 'text', text: 'line two' });
  await world.server.start();
  await other.act('reject');
  await page.getByText('Connection lost').waitFor({ state: 'detached' });
  await writer.emit({ type: 'text', text: 'line three' });

  await see(transcript, 'line three');
  expect(await transcript.getByText(/^line /).allTextContents()).toEqual(['line one', 'line two', 'line three']);
  await see(row(list, 'Ends meanwhile'), /^Rejected$/);
  expect(await list.getByRole('article').count()).toBe(2);
});

test('markup and terminal escapes stay text in a title, a task, a finding, a transcript and a diff', async ({
  world,
  open,
}) => {
  const markup = '<img src=x onerror=alert(1)><b>bold</b>';
  const hostile = `${markup} \u001b[31mred\u001b[0m`;
  await world.start();
  const task = `${hostile}\n\n![pixel](${world.server.url}/pixel.png) [click](javascript:alert(1))`;
  const run = await world.submit(
    { title: hostile, task, settings: { review: { policy: 'diff_only', rounds: 1 } } },
    {
      implement: (call) =>
        call.emit({ type: 'text', text: hostile }).then(() => call.write('page.html', `${hostile}\n`)),
      review: (call) => call.objection(hostile),
    },
  );
  const { steps } = await run.reach('review_ceiling');
  const page = await open();
  const expectInert = async () => {
    expect(await page.locator('main img, main b:text-is("bold"), main a[href^="javascript"]').count()).toBe(0);
    expect(await page.locator('body').textContent()).not.toContain('\u001b');
  };
  await page.getByRole('link', { name: markup }).first().click();
  await see(decision(page), `${markup} red`);
  await see(page, '[image: pixel]');
  await expectInert();
  await page.goto(`${world.server.url}/runs/${run.id}/transcript?step=${steps[0].id}`);
  await see(page.getByRole('group', { name: 'Transcript' }), `${markup} red`);
  await expectInert();
  await showTab(page, 'Changes');
  await see(page.getByRole('group', { name: 'Diff' }), '␛[31mred');
  await expectInert();
});

test('a long transcript follows its tail, and is searched and downloaded whole', async ({ world, open }) => {
  const watched = latch();
  await world.start();
  const run = await world.submit(
    {},
    {
      async implement(call) {
        await watched.opened;
        await call.do(`seq 3000 | sed 's/.*/{"type":"text","text":"entry &."}/'`);
        await never();
      },
    },
  );
  await run.call('implement');
  const page = await open(`/runs/${run.id}/transcript`);
  await page.getByLabel('Search this step').waitFor();
  watched.open();
  const transcript = page.getByRole('group', { name: 'Transcript' });
  await see(transcript, 'entry 3000.');
  await page.getByLabel('Search this step').fill('ENTRY 1234.');
  await see(page, '1 of 1');
  await transcript.locator('mark').waitFor();
  expect(await transcript.getByText(/^entry/).count()).toBeLessThan(300);
  const text = await downloadBy(page, button(page, 'Download this transcript'));
  expect(text.match(/entry \d+\./g)).toHaveLength(3000);
});

test('a token made in Settings signs a viewer in, who can change nothing and is out once it is revoked', async ({
  world,
  open,
}) => {
  await world.start();
  await submitEndless(world, 'Look only');
  const admin = await open('/settings');
  await press(admin, 'New token');
  expect(admin.url()).toBe(`${world.server.url}/settings`);
  await dialog(admin).getByLabel('Name').fill('guest');
  await dialog(admin).getByLabel('Viewer').check();
  await press(dialog(admin), 'Create token');
  await see(dialog(admin), 'Token for guest');
  const token = await dialog(admin).locator('code').first().innerText();
  await press(dialog(admin), 'Done');

  const guest = await open('/', { token: 'wrong' });
  await see(guest, 'That token is not valid');
  await guest.getByLabel('Token').fill(token);
  await press(guest, 'Sign in');
  await row(guest, 'Look only').waitFor();
  expect(await row(guest, 'Look only').getByRole('button').count()).toBe(0);

  await press(admin, 'Revoke guest');
  await press(dialog(admin), 'Revoke token');
  await see(guest, 'Sign in to Countersign');
});

test('the keyboard reaches a run, its actions and the theme', async ({ world, open }) => {
  await world.start();
  await submitEndless(world, 'First in line');
  const second = await submitEndless(world, 'Second in line');
  await second.call('implement');
  const page = await open('/', { colorScheme: 'light' });
  await see(page.getByRole('heading', { name: 'Working 2' }), 'Working');
  for (const key of ['j', 'j', 'Enter']) await page.keyboard.press(key);
  await page.getByRole('heading', { level: 1, name: 'Second in line' }).waitFor();
  const command = async (text: string) => {
    await page.keyboard.press('Control+k');
    await dialog(page).getByRole('combobox').fill(text);
    await dialog(page).getByRole('option', { name: text, selected: true }).waitFor();
    await page.keyboard.press('Enter');
  };
  await command('dark theme');
  expect(await page.evaluate('getComputedStyle(document.documentElement).colorScheme')).toBe('dark');
  await command('pause');
  await dialog(page).getByLabel('Reason').press('Enter');
  await second.reach('paused');
});
