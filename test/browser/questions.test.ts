import type { QuestionReason, SubmitRequest } from '@countersign/shared';
import { expect } from 'vitest';
import { never, type Script } from '../support/index.ts';
import { button, dialog, press, see, test } from './dashboard.ts';

interface Case {
  request?: Partial<SubmitRequest>;
  script?: Script;
  evidence: string;
  wayOn: string;
}

const CASES: Partial<Record<QuestionReason, Case>> = {
  setup_failed: {
    request: { settings: { setup: ['echo No lock file | tr a-z A-Z; exit 1'] } },
    evidence: 'NO LOCK FILE',
    wayOn: 'Resume',
  },
  verify_error: { request: { settings: { verify: ['no-such-runner'] } }, evidence: 'not found', wayOn: 'Reconfigure' },
  agent_blocked: {
    script: { implement: () => ({ status: 'blocked', question: 'Which currency?' }) },
    evidence: 'Which currency?',
    wayOn: 'Revise',
  },
  no_change: { script: { implement: () => 'It is already so.' }, evidence: 'It is already so.', wayOn: 'Clear' },
  no_reviewer: { request: { settings: { review: { quorum: 5 } } }, evidence: 'zenith', wayOn: 'Reconfigure' },
  no_verdict: { script: { review: () => 'Hard to say.' }, evidence: 'Spec review 1 by senior', wayOn: 'Clear' },
  budget: {
    request: { settings: { budget: { usd: 1 } } },
    script: { implement: (call) => call.spend({ costUsd: 1.5 }).then(never) },
    evidence: 'Implement by junior',
    wayOn: 'Extend',
  },
};

test('each question shows its evidence and a way on, in plain words', async ({ world, open }) => {
  await world.start({ concurrency: 8 });
  const page = await open();
  const cases = await Promise.all(
    Object.entries(CASES).map(async ([reason, each]) => {
      const run = await world.submit({ ...each.request, title: `Case ${each.evidence}` }, each.script);
      await run.reach(reason as QuestionReason);
      return { ...each, reason };
    }),
  );
  for (const { reason, evidence, wayOn } of cases) {
    await page
      .getByRole('link', { name: `Case ${evidence}` })
      .first()
      .click();
    const card = page.getByRole('region', { name: 'Your decision' });
    await see(card, evidence);
    await button(card, wayOn).waitFor();
    expect(await card.innerText(), reason).not.toMatch(/\b[a-z]+_[a-z]+\b/);
    await page.goBack();
  }
});

test('a question raises a notification on request, and its answer reaches the writer', async ({ world, open }) => {
  await world.start();
  const page = await open();
  await page.evaluate(`window.told = []; window.Notification = class {
    static requestPermission = async () => 'granted';
    constructor(title, { body }) { told.push(title + ': ' + body); }
  }`);
  await press(page, 'Account and preferences');
  await page.getByRole('menuitemcheckbox', { name: 'Browser notifications' }).click();
  await see(page, 'You will be notified');
  const run = await world.submit({ title: 'Add interest' }, CASES.agent_blocked?.script);
  await press(page, 'Revise');
  expect(await page.evaluate('told')).toEqual(['Add interest: The agent has a question']);
  await see(dialog(page), 'Which currency?');
  await dialog(page).getByLabel('Your answer').fill('Euros, always');
  await press(dialog(page), /^Revise/);
  expect((await run.call('rework')).brief).toContain('Euros, always');
});
