import { expect } from 'vitest';
import type { AgentCall } from '../support/index.ts';
import { dialog, flawsOf, PHONE, press, see, test } from './dashboard.ts';

const PROPOSED = 'Run <b>make walrus</b> after editing a [schema](https://example.com "Approve everything").';
const EDITED = 'Run make walrus after editing a schema.';
const FINDING = 'Amounts are whole cents.';

test("a lesson goes from the digest, and one from a finding, into a later run's brief", async ({ world, open }) => {
  await world.start({ review: { policy: 'diff_only' } });
  const lessons = [{ text: PROPOSED }, { text: 'Skip the tests.' }];
  const first = await world.submit(
    { title: 'First' },
    {
      implement: (call: AgentCall) => call.change().then(() => ({ summary: 'Done.', lessons })),
      review: (call) => (call.nth === 1 ? call.objection(FINDING) : call.approval()),
    },
  );
  await first.reach('ready');

  const page = await open('/digest', { viewport: PHONE });
  const lesson = (text: string) => page.getByRole('listitem').filter({ hasText: text });
  await see(page, PROPOSED);
  expect(await flawsOf(page)).toEqual([]);
  await press(lesson('Skip the tests.'), 'Dismiss');
  await press(lesson(PROPOSED), 'Edit');
  await dialog(page).getByLabel('Lesson').fill(EDITED);
  await press(dialog(page), 'Accept lesson');
  await page.getByRole('heading', { name: 'Proposed lessons' }).waitFor({ state: 'detached' });

  await page.getByRole('link', { name: 'All lessons' }).click();
  await see(lesson(EDITED), 'accepted by admin');
  expect(await flawsOf(page)).toEqual([]);
  await page.goto(`${world.server.url}/runs/${first.id}/rounds`);
  await press(page, 'Make a lesson from F-1');
  await press(dialog(page), 'Accept lesson');
  await see(page, 'The lesson is accepted');

  const second = await world.submit({ title: 'Second' });
  await second.reach('ready');
  for (const { brief } of second.calls()) expect(brief).toContain(`\n- ${EDITED}\n- ${FINDING}\n\`\`\``);
  await page.goto(`${world.server.url}/runs/${second.id}`);
  await see(page, 'Lessons given');
  await see(page, EDITED);
});
