import { expect, test } from 'vitest';
import { ended } from '../../../../../../test/support/decisions.ts';
import { evolveShared, NO_SHARED_FACTS } from '../../model/streams.ts';
import { isoTime } from '../../model/world.ts';
import { agentToReset, healthAfterReset, healthAfterTest, healthOf } from './health.ts';

const ACCOUNTS = { small: 'team', large: 'team', old: 'team', other: 'own' };
const agents = Object.fromEntries(
  Object.entries(ACCOUNTS).map(([name, account]) => [name, { name, account, model: name }]),
);

function machine() {
  const world = { now: 0, roster: { agents }, shared: NO_SHARED_FACTS };
  const record = (events) => {
    world.shared = events.reduce(evolveShared, world.shared);
    return events.map(({ event }) => event);
  };
  return {
    call: (name, exit, more = {}) => {
      const result = ended({ exit, resetAt: null, failure: { message: `${name} ${exit}` }, ...more });
      return record(healthAfterTest(world, name, isoTime(0), result, { onEveryMachine: true }));
    },
    reset: (name) => record(healthAfterReset(world, agentToReset(world, name), 'admin')),
    out: () => Object.keys(agents).filter((name) => healthOf(world, name).status !== 'ready'),
  };
}

test("one event tells of an account's failure, and the others follow it", () => {
  expect(machine().call('large', 'auth')).toMatchObject([
    { agent: 'large', account: { name: 'team', agents: ['large', 'small', 'old'] } },
    { agent: 'small', follows: 'large' },
    { agent: 'old', follows: 'large' },
  ]);
});

test('agents that meet the same failure one by one are told of once', () => {
  const { call } = machine();
  const events = [
    ...call('small', 'billing', { modelOnly: true }),
    ...call('large', 'billing', { modelOnly: true }),
    ...call('other', 'billing'),
  ];
  expect(events.map(({ follows }) => follows)).toEqual([undefined, 'small', undefined]);
});

test.each(['large', 'team'])('a reset of "%s" frees the account, but no agent that lacks its model', (name) => {
  const { call, reset, out } = machine();
  call('old', 'unknown_model');
  call('small', 'auth');
  call('other', 'auth');
  reset(name);
  expect(out()).toEqual(['old', 'other']);
});

test('a test that passes frees those that went out with its agent, and no others', () => {
  const { call, out } = machine();
  call('small', 'auth');
  call('large', 'completed');
  expect(out()).toEqual([]);
  for (const name of ['small', 'large']) call(name, 'quota', { modelOnly: true });
  call('small', 'completed');
  expect(out()).toEqual(['large']);
});
