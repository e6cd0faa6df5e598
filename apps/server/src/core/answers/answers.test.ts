import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readPlan, readSpec } from './plan.ts';
import { readReport } from './report.ts';
import { readRuling } from './ruling.ts';
import { readStatusFile, writeStatusFile } from './status-file.ts';

const json = JSON.stringify;
const HEAD = 'c'.repeat(40);

describe('a ruling', () => {
  const cleared = { verdict: 'cleared', head: HEAD, reasons: 'Taste.' };

  test.each([
    ['cleared', json(cleared)],
    ['rejected', `${json({ verdict: 'rejected' })} or rather ${json(cleared)}`],
    ['rejected', json({ ...cleared, verdict: 'REJECTED' })],
    ['rejected', `{"reasons": "The "net" is\nwrong", "head": "${HEAD}", "verdict": "rejected"}\n${json(cleared)}`],
    ['stale_head', `{"head": "${'d'.repeat(40)}", "verdict": "rejected",}`],
    ['stale_head', json({ ...cleared, head: 'd'.repeat(40) })],
    ['stale_head', json({ ...cleared, head: HEAD.slice(0, 7) })],
    ['cleared', `The reviewer wrote:\n> Verdict: rejected\n${json(cleared)}`],
    [undefined, `F-1 is mere taste.\n\n**Rejected.**\n${json(cleared)}`],
    [undefined, json({ verdict: 'cleared' })],
    [undefined, `${json(cleared)} I think.`],
  ])('is %s for %s', (outcome, text) => expect(readRuling(text, HEAD).outcome).toBe(outcome));

  test.each([
    '{"reasons": "It "drops" cents", "verdict": "rejected"}',
    json({ verdict: 'rejected', why: [{ text: 'It drops cents' }] }),
    `It drops cents. ${json({ verdict: 'rejected' })}`,
  ])('keeps the reasons of %s', (text) => expect(readRuling(text, HEAD).reasons).toContain('cents'));
});

describe("a writer's report", () => {
  test('may be plain prose', () =>
    expect(readReport(' Added it. ')).toEqual({
      summary: 'Added it.',
      handoffs: [],
      dealtWith: [],
      question: null,
      concerns: null,
      replies: [],
      wrongTests: null,
    }));

  test('keeps what is well formed when the rest is not', () => {
    const report = readReport(
      json({
        status: 'blocked',
        summary: 'Which database?',
        concerns: 'Slow',
        replies: [{ id: 'F-1', action: 'fixed' }, 3],
      }),
    );
    expect(report).toMatchObject({
      question: 'Which database?',
      concerns: ['Slow'],
      replies: [{ id: 'F-1', action: 'fixed', note: null }],
    });
  });
});

describe('a plan', () => {
  const criteria = [{ id: 'AC-1', text: 'It works' }];
  const task = (id, more) => ({ id, title: id, acceptance: ['AC-1'], ...more });
  const read = (...tasks) => readPlan(json({ overview: '', tasks }), criteria);

  test('is put in dependency order', () => {
    expect(read(task('T-1', { dependsOn: ['T-3'] }), task('T-2'), task('T-3')).tasks.map(({ id }) => id)).toEqual([
      'T-2',
      'T-3',
      'T-1',
    ]);
  });

  test.each([
    ['used twice', [task('T-1'), task('T-1')]],
    ['T-9, which is not in the plan', [task('T-1', { dependsOn: ['T-9'] })]],
    ['AC-9, which is not in the spec', [task('T-1', { acceptance: ['AC-1', 'AC-9'] })]],
    ['No task covers AC-1', [task('T-1', { acceptance: [] })]],
    ['cycle', [task('T-1', { dependsOn: ['T-2'] }), task('T-2', { dependsOn: ['T-1'] })]],
  ])('is sent back with the reason: %s', (reason, tasks) => expect(read(...tasks).problem).toContain(reason));

  test("cannot reword the user's criteria through its spec", () => {
    const acceptance = [
      { id: 'AC-1', text: 'It compiles' },
      { id: 'AC-2', text: 'It is quick' },
    ];
    expect(readSpec(json({ spec: 'Do it.', acceptance }), criteria).criteria).toEqual([criteria[0], acceptance[1]]);
  });
});

describe('the status file', () => {
  const boxes = (...texts) => texts.map((text) => ({ step: 1, stepTitle: 'Garden', text, done: false }));

  test('is read by wording once an agent has added or dropped lines', () => {
    expect(readStatusFile('# Notes\r\n* [X] Plant\r\n', boxes('Dig', 'Plant'))).toEqual([false, true]);
  });

  test('reads back whatever was written', () => {
    const box = fc.record({ text: fc.string({ unit: 'binary' }), done: fc.boolean() });
    fc.assert(
      fc.property(
        fc.array(box),
        (all) => json(readStatusFile(writeStatusFile(all), all)) === json(all.map(({ done }) => done)),
      ),
      { seed: 1 },
    );
  });
});

test('no answer makes a reader throw', () => {
  const keys = fc.constantFrom(
    'verdict',
    'head',
    'reasons',
    'status',
    'concerns',
    'replies',
    'spec',
    'acceptance',
    'tasks',
  );
  const answers = fc.oneof(fc.string(), fc.dictionary(keys, fc.jsonValue()).map(json));
  const readers = [
    readReport,
    (text) => readRuling(text, HEAD),
    (text) => readSpec(text, []),
    (text) => readPlan(text, []),
  ];
  fc.assert(
    fc.property(answers, (text) => readers.every((reader) => typeof reader(text) === 'object')),
    { seed: 1, numRuns: 500 },
  );
});
