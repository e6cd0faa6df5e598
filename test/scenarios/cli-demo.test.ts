import { readdirSync } from 'node:fs';
import type { Run } from '@countersign/shared';
import { expect } from 'vitest';
import { Client } from '../support/client.ts';
import { ADMIN_TOKEN, fields, test, until } from '../support/index.ts';

test('the demo plays each story, follows an operator, and leaves nothing behind', { timeout: 180_000 }, async ({
  world,
}) => {
  await world.start();
  const link = new URL((await world.admin.trpc.machine.startDemo.mutate()).signInUrl);
  const token = link.hash.replace('#token=', '');
  expect(token).not.toBe(ADMIN_TOKEN);
  const { runs: demo, digest } = new Client({ url: link.origin }, { authorization: `Bearer ${token}` }).trpc;
  const { runs } = await demo.list.query();

  const rest = (id: string): Promise<Run> =>
    until(
      'the run to rest',
      async () => {
        const run = await demo.get.query({ id });
        return !['queued', 'running'].includes(run.state) && run;
      },
      120_000,
    );
  const idOf = (word: string) => runs.find(({ title }) => title.includes(word))?.id ?? word;
  const roles = ({ steps }: Run) => fields(steps, 'role').join(' ');
  const typed = await demo.submit.mutate({ repo: runs[0].repo, task: 'Anything at all.', acceptance: ['It is done'] });

  const planned = await rest(idOf('credit notes'));
  expect(planned.reason).toBe('plan_approval');
  await demo.approvePlan.mutate({ id: planned.id, hash: planned.plan?.hash ?? '' });
  const blocked = await rest(idOf('interest'));
  expect(blocked.reason).toBe('agent_blocked');
  await demo.revise.mutate({ id: blocked.id, message: 'Eight percent.' });
  const costly = await rest(idOf('ageing'));
  expect(costly.reason).toBe('budget');
  await demo.extend.mutate({ id: costly.id, usd: 2 });
  const contested = await rest(idOf('webhook'));
  expect(contested).toMatchObject({ reason: 'review_ceiling', adjudications: [{ outcome: 'rejected' }] });
  expect(fields(contested.findings, 'status', 'line')).toEqual(['resolved 2', 'resolved 2', 'open 4']);
  await demo.extend.mutate({ id: contested.id, rounds: 1 });

  const reworked = await rest(idOf('CSV'));
  expect(roles(reworked)).toBe('implement review rework review review');
  expect(reworked.findings).toMatchObject([{ status: 'resolved', reproductionState: 'mended' }]);
  expect(reworked.proof).toMatchObject({ oldTests: 'passed', newTests: 'proved', unnoticed: [] });
  expect(roles(await rest(idOf('weekends')))).toBe('implement fix review review');
  expect(await rest(idOf('amounts'))).toMatchObject({ basis: 'approved', escalated: true });
  expect(await rest(idOf('tax'))).toMatchObject({ basis: 'cleared', adjudications: [{ outcome: 'cleared' }] });
  expect(await rest(idOf('IBAN'))).toMatchObject({ basis: 'approved', fellBack: true });
  const flagsOf = async (word: string) => fields((await rest(idOf(word))).flags, 'code');
  expect(await Promise.all(['CSV', 'handling fee', 'brackets'].map(flagsOf))).toEqual([
    [],
    ['old_tests_fail'],
    ['unnoticed'],
  ]);
  const isWaived = () => demo.get.query({ id: idOf('bank transfers') }).then((run) => run.state === 'ready' && run);
  expect(await until('the waiver', isWaived, 120_000)).toMatchObject({
    clearedBy: 'waiver',
    findings: [{ status: 'accepted' }],
    flags: [{ code: 'waived' }],
  });
  for (const { id } of [typed, blocked, costly, contested, planned])
    expect(await rest(id)).toMatchObject({ state: 'ready', verification: { status: 'passed' } });
  expect((await rest(planned.id)).retries).toEqual([]);
  const listed = await rest(idOf('by year'));
  expect([listed.state, ...fields(listed.checklist, 'done')]).toEqual(['ready', 'true', 'true', 'true', 'true']);
  const hasLanded = () => demo.get.query({ id: idOf('card numbers') }).then((run) => run.state === 'merged' && run);
  expect((await until('the group to land', hasLanded, 120_000)).checks.at(-1)?.group?.size).toBe(3);
  expect((await demo.get.query({ id: idOf('currencies') })).state).toBe('running');
  expect(await digest.get.query({ batch: 'last-night' })).toMatchObject({
    landed: { length: 3 },
    lessons: [{ status: 'proposed' }],
  });

  await world.server.kill();
  const leftovers = () => readdirSync(world.env.TMPDIR ?? '').filter((name) => name.startsWith('countersign-demo'));
  await until('the demo to remove its folder', () => leftovers().length === 0);
  await expect(fetch(`${link.origin}/healthz`)).rejects.toThrow();
});
