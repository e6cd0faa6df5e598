import { expect } from 'vitest';
import { fields, test } from '../support/index.ts';

test("the night's events and the audit list are filtered by kind, type, run and person", async ({ world }) => {
  await world.start();
  const { token } = await world.admin.trpc.tokens.create.mutate({ name: 'on-call', role: 'operator' });
  const asks = await world.submit({ title: 'Asks' }, { implement: () => 'Nothing to do.' });
  const lands = await world.submit({ title: 'Lands' });
  const [{ head }, ready] = await Promise.all([asks.reach('no_change'), lands.reach('ready')]);
  await lands.act('merge', { head: ready.head });
  await lands.reach('merged');
  await world.cli(['extend', asks.id, '--usd', '2'], { env: { COUNTERSIGN_TOKEN: token } });
  await asks.reach('no_change');
  await asks.act('clear', { head, reason: 'As it should be' });

  const get = async (path: string) => (await world.admin.rest('GET', path)).body;
  const events = async (query: string) => fields((await get(`/events?${query}`)).events, 'type', 'title');
  expect(await events('kind=merge')).toEqual(['state_change Lands', 'operator_action Lands']);
  expect(await events('kind=extension,ruling')).toEqual(['clearance Asks', 'operator_action Asks']);
  expect(await events(`kind=question&runId=${lands.id.slice(0, 8)}`)).toEqual([]);
  expect(await events('type=operator_action&type=clearance&by=on-call')).toEqual(['operator_action Asks']);
  expect((await get('/events?type=heartbeat')).message).toContain('state_change');

  const paged = [];
  for (let before = ''; before !== 'null'; ) {
    const page = await get(`/events?type=stage_change&limit=3&beforeSeq=${before}`);
    paged.push(...page.events);
    before = String(page.nextBeforeSeq);
  }
  expect(paged.length).toBeGreaterThan(3);
  expect(paged).toEqual((await get('/events?type=stage_change')).events);

  const audited = async (path: string) => fields((await get(path)).entries, 'by', 'action');
  expect(await audited(`/audit?runId=${asks.id}`)).toEqual(['admin clear', 'on-call extend']);
  expect(await audited('/audit/export?by=admin&kind=merge,machine')).toEqual(['admin merge', 'admin create_token']);
  expect(await get('/audit/people')).toEqual({ people: ['admin', 'on-call'] });

  const { stdout } = await world.cli(['events', '--kind', 'merge', 'ruling']);
  expect(stdout.trim().split('\n')).toEqual([
    expect.stringContaining(`${lands.id}  Lands: admin`),
    expect.stringContaining('Lands: Merged'),
    expect.stringContaining('Asks: admin cleared'),
  ]);
});
