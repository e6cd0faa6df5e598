import { describe, expect, test } from 'vitest';
import {
  APPROVAL,
  act,
  CRASHED,
  finish,
  REJECTION,
  reconfigure,
  says,
  trail,
  WORLD,
  WRITTEN,
  whileImplementing,
  whileReviewing,
} from '../../../../../test/support/decisions.ts';
import { evolve } from '../evolve/evolve.ts';
import { summaryOf } from '../views/summary.ts';
import { decide } from './decide.ts';

/** The run as a release sees it that has renamed the stage at which it stands. */
const upgraded = (run) =>
  decide(
    { ...run, flow: { ...run.flow, position: { ...run.flow.position, stage: 'renamed' } } },
    { type: 'look_again' },
    WORLD,
  ).run;

describe('when an upgrade removes the stage at which a run stands', () => {
  test('a writer that finishes is not paid again', () => {
    const run = finish(upgraded(whileImplementing()), WRITTEN);
    expect(trail(run)).toEqual(['implement', 'verify']);
    expect(summaryOf(run)).toMatchObject({ state: 'running', head: 'work', usage: { usd: 0.5 } });
  });

  test("a reviewer's rejection goes to a rework", () => {
    const run = finish(upgraded(whileReviewing()), REJECTION);
    expect(trail(run)).toEqual(['implement', 'verify', 'review', 'rework']);
    expect(run.review.findings).toMatchObject([{ text: 'It loses data.', status: 'open' }]);
  });

  test("a reviewer's approval makes it ready", () => {
    expect(summaryOf(finish(upgraded(whileReviewing()), APPROVAL))).toMatchObject({
      state: 'ready',
      basis: 'approved',
    });
  });

  test("an agent's failures still count, and the question that follows stays until it is answered", () => {
    let run = whileImplementing();
    for (let tries = 0; tries < 6; tries++) run = finish(upgraded(run), CRASHED);
    expect(
      run.steps
        .slice(1)
        .map(({ order }) => order.agent)
        .join(' '),
    ).toBe('junior junior junior senior senior senior');
    expect(summaryOf(upgraded(run)).reason).toBe('agent_failed');
    expect(act(upgraded(run), { action: 'resume' }).steps.at(-1).order.agent).toBe('junior');
  });
});

describe('an answer that arrives after the review settings have changed', () => {
  const STRICTER = { review: { threshold: 'all_clear' } };

  test('counts if it rejects', () => {
    const run = finish(reconfigure(whileReviewing(), STRICTER), REJECTION);
    expect(trail(run)).toEqual(['implement', 'verify', 'review', 'rework']);
  });

  test('does not count if it approves', () => {
    const run = finish(reconfigure(whileReviewing(), STRICTER), APPROVAL);
    expect(trail(run)).toEqual(['implement', 'verify', 'review', 'review']);
    expect(summaryOf(finish(run, APPROVAL)).state).toBe('ready');
  });

  test('is answered for by the first lens if it rejects, and its own lens is gone', () => {
    const run = finish(reconfigure(whileReviewing(), { review: { policy: 'full' } }), REJECTION);
    expect(finish(run, APPROVAL).steps.at(-2).defect.problem).toMatch(/passes over F-1/);
  });

  test('does not count if it clears the head', () => {
    const judging = finish(whileReviewing({ rounds: 1 }), REJECTION);
    const late = finish(reconfigure(judging, STRICTER), says({ verdict: 'cleared', head: 'work', reasons: 'Fine.' }));
    expect(trail(finish(late, REJECTION)).slice(3)).toEqual(['adjudicate', 'review', 'adjudicate']);
  });
});

test("stricter review settings void an adjudicator's clearance, and open the findings that it accepted", () => {
  const judging = finish(whileReviewing({ rounds: 1 }), REJECTION);
  const cleared = finish(judging, says({ verdict: 'cleared', head: 'work', reasons: 'Fine.' }));
  expect(summaryOf(cleared)).toMatchObject({ state: 'ready', basis: 'cleared' });
  const run = reconfigure(cleared, { review: { threshold: 'all_clear' } });
  expect(run.review.findings).toMatchObject([{ status: 'open' }]);
  expect(trail(finish(run, REJECTION)).slice(3)).toEqual(['adjudicate', 'review', 'adjudicate']);
});

test('a rejection that arrives just after an operator has cleared the head asks that operator again', () => {
  const CLEAR = { action: 'clear', head: 'work', reason: 'Fine.' };
  const run = finish(act(whileReviewing(), CLEAR), REJECTION);
  expect(summaryOf(run).reason).toBe('approval_required');
  expect(summaryOf(act(run, CLEAR))).toMatchObject({ state: 'ready', basis: 'cleared' });
});

test('an approval that 0.1.0 had yet to read does not count under settings that have changed since', () => {
  const stopped = act(whileReviewing(), { action: 'stop' });
  const stored = evolve(stopped, [
    { type: 'step_finished', id: stopped.steps.at(-1).id, result: APPROVAL, at: '' },
    { type: 'results_voided', results: ['reviews'], at: '' },
    { type: 'flow_reset', at: '' },
  ]);
  expect(trail(act(stored, { action: 'resume' })).slice(2)).toEqual(['review', 'review']);
});

function steeredLive(...messages) {
  return messages.reduce((run, message, index) => {
    const command = { type: 'note_steer_delivered', id: run.steps.at(-1).id, index };
    return decide(act(run, { action: 'steer', message }), command, WORLD).run;
  }, whileImplementing());
}
const statuses = (run) => run.operator.steers.map(({ status }) => status);

test('a steer that the CLI took and then refused becomes a revision, and no other does', () => {
  const sent = steeredLive('Use tabs.', 'Be brief.');
  expect(trail(finish(sent, { ...WRITTEN, refusedMessages: ['Wrap up.'] }))).toEqual(['implement', 'verify']);
  const revised = finish(sent, { ...WRITTEN, refusedMessages: ['Be brief.'] });
  expect(trail(revised)).toEqual(['implement', 'rework']);
  expect(revised.operator.revisions).toMatchObject([{ message: 'Be brief.' }]);
});

test('a refusal shows while the call goes on, however often it is reported', () => {
  const sent = steeredLive('Use tabs.', 'Use tabs.');
  const refusal = { type: 'note_refused_messages', id: sent.steps.at(-1).id, messages: ['Use tabs.'] };
  const { run } = decide(sent, refusal, WORLD);
  expect(statuses(run)).toEqual(['queued', 'delivered']);
  expect(decide(run, refusal, WORLD).events).toEqual([]);
});

test('an answer that 0.1.0 stored for a stopped run, and had yet to read, is read before the next action', () => {
  const stopped = act(whileImplementing(), { action: 'stop' });
  const stored = evolve(stopped, [{ type: 'step_finished', id: stopped.steps.at(-1).id, result: WRITTEN, at: '' }]);
  expect(trail(act(stored, { action: 'resume' }))).toEqual(['implement', 'verify']);
  expect(trail(act(stored, { action: 'revise', message: 'More.' }))).toEqual(['implement', 'rework']);
});

test('a flow that throws parks the run with its work, spend and answer, and resume takes it on', () => {
  const broken = Object.defineProperty({ ...WORLD }, 'blockedBy', {
    get() {
      throw new Error('Out of order');
    },
  });
  const run = finish(whileImplementing(), WRITTEN, broken);
  expect(run.flow.fault).toBe('Out of order');
  expect(summaryOf(run)).toMatchObject({ reason: 'internal_error', head: 'work', usage: { usd: 0.5 } });
  expect(trail(act(run, { action: 'resume' }))).toEqual(['implement', 'verify']);
});
