import { expect } from 'vitest';
import { test } from '../support/bare-api.ts';
import { fields } from '../support/index.ts';

const deed = (more: object) => ({
  type: 'operator_action',
  action: 'stop',
  by: 'on-call',
  head: 'abc',
  reason: null,
  detail: null,
  ...more,
});
const health = (by: string | null) => ({ type: 'agent_status', runId: null, agent: 'junior', by });

test('the audit list holds what people did, in order, whatever the size of its pages', async ({ api }) => {
  api.services.keyring.create({ name: 'on-call', role: 'operator' }, 'admin');
  api.log.append(deed({}));
  api.services.keyring.revoke('on-call', 'admin');
  for (let n = 0; n < 7; n++) api.log.append(health(null));
  api.log.append(health('admin'));
  api.log.append();
  api.log.append({ type: 'intake', runId: null, paused: true, by: 'admin' });
  api.log.append({
    type: 'clearance',
    by: 'adjudicator:judge',
    head: 'abc',
    reason: 'Taste',
    covers: 'lens',
    lens: 'spec',
    dissent: null,
  });
  api.services.keyring.create({ name: 'ci', role: 'viewer' }, 'admin');

  for (const limit of [1, 2, 100]) {
    const entries = [];
    for (let beforeSeq: number | null | undefined; beforeSeq !== null; ) {
      const page = await api.admin.trpc.audit.list.query({ limit, beforeSeq });
      entries.push(...page.entries);
      beforeSeq = page.nextBeforeSeq;
    }
    expect(fields(entries, 'by', 'action', 'subject')).toEqual([
      'admin create_token ci',
      'adjudicator:judge clearance The title of run-1',
      'admin pause_intake null',
      'admin reset_agent junior',
      'admin revoke_token on-call',
      'on-call stop The title of run-1',
      'admin create_token on-call',
    ]);
  }
});

test('the export holds every entry, and JSON keeps text exactly', async ({ api }) => {
  expect((await api.admin.rest('GET', '/audit/export')).body).toEqual({ entries: [] });
  for (let n = 0; n < 1200; n++) api.log.append(deed({ reason: `=${n} "so"\n` }));
  const { entries } = (await api.admin.rest('GET', '/audit/export?format=json')).body;
  expect([entries.length, entries[0].reason, entries[1199].reason]).toEqual([1200, '=1199 "so"\n', '=0 "so"\n']);
  expect((await api.admin.rest('GET', '/audit/export?format=xlsx')).status).toBe(400);
});

test.for([
  ['=SUM(A1:A9)', `"'=SUM(A1:A9)"`],
  ['  +1', `"'  +1"`],
  ['@here', `"'@here"`],
  ['-2', `"'-2"`],
  ['\tcell', `"'\tcell"`],
  ['one, "two"\nthree = 3', '"one, ""two""\nthree = 3"'],
])('in CSV the reason %j stays text', async ([reason, cell], { api }) => {
  api.log.append(deed({ reason, at: 'noon' }));
  const reply = await api.admin.fetch('/api/v1/audit/export?format=csv');
  expect(reply.headers.get('content-disposition')).toContain('attachment');
  expect(await reply.text()).toBe(
    `at,by,action,subject,runId,head,reason,detail\r\n"noon","on-call","stop","The title of run-1","run-1","abc",${cell},\r\n`,
  );
});
