import { expect, test } from 'vitest';
import { Operation } from '../support/github/description.ts';

test("the stand-in refuses what GitHub's description does not allow", () => {
  const [status] = Operation.named(['repos/create-commit-status']);
  const send = (body: object, query = '') =>
    status.readRequest('/repos/acme/ledger/statuses/abc', new URLSearchParams(query), JSON.stringify(body));
  expect(send({ state: 'success' })).toEqual({ owner: 'acme', repo: 'ledger', sha: 'abc', state: 'success' });
  expect(() => send({ state: 'green' })).toThrow('allowed values');
  expect(() => send({ state: 'success', name: 'x' })).toThrow('no field name');
  expect(() => send({ state: 'success' }, 'force=1')).toThrow('no parameter "force"');
  expect(() => status.writeReply(201, { id: 'one' })).toThrow('must be integer');
  expect(() => status.writeReply(200, {})).toThrow('never answers 200');
});
