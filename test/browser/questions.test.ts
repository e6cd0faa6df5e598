import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { QuestionReason, SubmitRequest } from '@countersign/shared';
import { expect } from 'vitest';
import { never, type Script, type World, writeFiles } from '../support/index.ts';
import { button, DESKTOP, decision, dialog, downloadBy, flawsOf, press, row, see, test } from './dashboard.ts';
import { submitEndless } from './stories.ts';

interface Case {
  request?: Partial<SubmitRequest> | ((world: World) => Promise<Partial<SubmitRequest>>);
  script?: Script | ((world: World) => Script);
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
    wayOn: 'Answer',
  },
  no_change: { script: { implement: () => 'It is already so.' }, evidence: 'It is already so.', wayOn: 'Clear' },
  no_reviewer: { request: { settings: { review: { quorum: 5 } } }, evidence: 'zenith', wayOn: 'Reconfigure' },
  no_verdict: { script: { review: () => 'Hard to say.' }, evidence: 'No usable verdict', wayOn: 'Clear' },
  base_failing: {
    request: async (world) => ({
      repo: world.newRepo({ 'countersign.yaml': 'verify: echo Broken before | tr a-z A-Z; exit 1' }).path,
    }),
    evidence: 'BROKEN BEFORE',
    wayOn: 'Resume',
  },
  dependency_failed: {
    async request(world) {
      const first = await submitEndless(world, 'Add the table');
      await first.act('reject');
      return { after: [first.id] };
    },
    evidence: 'Add the table',
    wayOn: 'Resume',
  },
  agent_failed: {
    script: { implement: (call) => call.print('Out of memory', 'stderr').then(() => call.exit(1)) },
    evidence: 'Out of memory',
    wayOn: 'Resume',
  },
  commit_failed: {
    script: {
      async implement(call) {
        await call.change();
        mkdirSync((await call.sh('git rev-parse --git-path index.lock')).output);
      },
    },
    evidence: 'index.lock',
    wayOn: 'Resume',
  },
  submodule_work: {
    async request(world) {
      const repo = world.newRepo();
      repo.git('-c', 'protocol.file.allow=always', 'submodule', '--quiet', 'add', world.newRepo().path, 'library');
      repo.commit({});
      return { repo: repo.path };
    },
    script: { implement: (call) => call.write('library/rate.txt', 'new\n').then(() => 'Done.') },
    evidence: 'rate.txt',
    wayOn: 'Resume',
  },
  unsafe_history: {
    request: { settings: { env: { PAYMENTS_KEY: 'made-up-7c41e9b05d' } } },
    script: (world) => ({
      // A person commits in the run's worktree during the first review.
      review(call) {
        const worktree = join(world.home, 'worktrees', call.runId);
        if (call.nth === 1) {
          writeFiles(worktree, { 'pay.js': 'made-up-7c41e9b05d\n' });
          world.repo.git('-C', worktree, 'add', 'pay.js');
          world.repo.git('-C', worktree, 'commit', '--quiet', '--message=Pay');
        }
        return call.approval();
      },
    }),
    evidence: 'pay.js holds a secret',
    wayOn: 'Clear',
  },
  budget: {
    request: { settings: { budget: { usd: 1 } } },
    script: { implement: (call) => call.spend({ costUsd: 1.5 }).then(never) },
    evidence: 'Implement by junior',
    wayOn: 'Extend',
  },
};

test('each question shows its evidence and a way on, in plain words', async ({ world, open }) => {
  await world.start({ concurrency: 16 });
  const cases = await Promise.all(
    Object.entries(CASES).map(async ([reason, each]) => {
      const request = typeof each.request === 'function' ? await each.request(world) : each.request;
      const script = typeof each.script === 'function' ? each.script(world) : each.script;
      const run = await world.submit({ ...request, title: `Case ${each.evidence}` }, script);
      await run.reach(reason as QuestionReason);
      return { ...each, reason };
    }),
  );
  // Tall enough for every row to be on the page.
  const page = await open('/', { viewport: { ...DESKTOP, height: 1200 } });
  for (const { reason, evidence, wayOn } of cases) {
    await page
      .getByRole('link', { name: `Case ${evidence}` })
      .first()
      .click();
    const card = decision(page);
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
  const run = await world.submit({ title: 'Add interest' }, CASES.agent_blocked?.script as Script);
  await press(page, 'Answer');
  expect(await page.evaluate('told')).toEqual(['Add interest: The agent has a question']);
  await see(dialog(page), 'Which currency?');
  await dialog(page).getByLabel('Your answer').fill('Euros, always');
  await press(dialog(page), /^Answer/);
  expect((await run.call('rework')).brief).toContain('Euros, always');
});

test('an agent that is out holds its run, is tested and reset from the page, and the audit export says so', async ({
  world,
  open,
}) => {
  let isPaid = false;
  world.script = {
    review: (call) => call.fail({ class: 'billing', message: 'Still no credit' }),
    implement: (call) => (isPaid ? call.change() : call.fail({ class: 'billing', message: 'Credit is used up' })),
  };
  await world.start({ agents: { junior: {} }, tiers: { standard: ['junior'] }, review: { policy: 'off' } });
  const run = await world.submit();
  await run.reach('providers_unavailable');
  const page = await open(`/runs/${run.id}`);
  await see(decision(page), 'Credit is used up');
  await page.getByRole('link', { name: 'Test or reset agents' }).click();
  await press(row(page, 'junior'), 'Test');
  await see(row(page, 'junior').getByRole('status'), 'Still no credit');
  isPaid = true;
  await press(row(page, 'junior'), 'Reset');
  await run.reach('ready');
  await see(page, 'junior is ready again');
  await see(row(page, 'junior'), /^Ready$/);
  expect(await row(page, 'junior').innerText()).not.toMatch(/credit/i);

  await page.getByRole('banner').getByRole('link', { name: 'Audit' }).click();
  await see(page, 'reset an agent');
  expect(await downloadBy(page, page.getByRole('button', { name: 'Export CSV' }))).toMatch(/reset_agent.*junior/);
});

test('an account that is out has one notice, whose reset brings back all its agents', async ({ world, open }) => {
  await world.start({
    agents: { junior: { account: 'team' }, senior: { account: 'team' } },
    review: { policy: 'off' },
  });
  const run = await world.submit(
    {},
    { implement: (call) => (call.nth === 1 ? call.fail({ message: 'Not logged in' }) : call.change()) },
  );
  await run.reach('providers_unavailable');
  const page = await open('/agents');
  await see(page, 'The account team is out, with junior and senior');
  expect(await page.getByRole('button', { name: /Reset/ }).count()).toBe(1);
  expect(await flawsOf(page)).toEqual([]);
  await press(page, 'Reset the account');
  for (const name of ['junior', 'senior']) await see(row(page, name), /^Ready$/);
  await run.reach('ready');
});
