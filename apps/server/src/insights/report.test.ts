import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Insights } from '@countersign/shared';
import pino from 'pino';
import { test as base, expect } from 'vitest';
import { Home } from '../home.ts';
import { openDatabase } from '../store/database.ts';
import { Store } from '../store/store.ts';
import { daysUntil } from './days.ts';
import { reportInsights } from './report.ts';
import { addCounts, NO_REVIEWER } from './sums.ts';

const DAY = '2027-03-31';

const test = base.extend({
  book: async ({ task }, use) => {
    const folder = mkdtempSync(join(tmpdir(), `insights-${task.id}-`));
    const database = openDatabase(new Home(folder));
    const { tallies } = new Store(database, pino({ enabled: false }));
    let runs = 0;
    const add = (lines, { id = `run-${++runs}`, repo = '/shop', day = DAY } = {}) => {
      const sums = {};
      for (const [topic, subject, counts] of lines) addCounts(sums, topic, subject, counts);
      tallies.replace({ id, repo }, { [day]: sums });
    };
    const report = async (request = {}) =>
      Insights.parse({ ...(await reportInsights(tallies, { days: 30, until: DAY, ...request }, 0)), uncounted: 0 });
    await use({ add, report, atOnce: (work) => database.$client.transaction(work)() });
    database.close();
    rmSync(folder, { recursive: true });
  },
});

const pairing = (writer, ready, usd, more = {}, reviewer = 'opus', mode = 'direct') => [
  'pairing',
  [writer, reviewer, mode],
  { runs: ready, ready, priced: ready, microUsd: ready * usd * 1e6, ...more },
];
const runs = (count) => ['runs', [], { runs: count, ready: count, workingMs: count * 600_000 }];

test('a run that rests again replaces its figures, in its repository and period only', async ({ book }) => {
  book.add([runs(1), ['retry', ['checks_failed'], { count: 2 }]], { id: 'same' });
  book.add([runs(1)], { id: 'same' });
  book.add([runs(1)], { repo: '/blog', day: '2027-03-02' });
  book.add([runs(1)], { repo: '/blog', day: '2027-03-01' });
  expect(await book.report()).toMatchObject({ from: '2027-03-02', totals: { runs: 2 }, retries: [] });
  expect((await book.report({ repo: '/blog', days: 400 })).totals.runs).toBe(2);
  expect(await book.report({ repo: '/none' })).toMatchObject({
    totals: { runs: 0, costPerReadyRun: null },
    repositories: ['/blog', '/shop'],
  });
});

test('only pairings of one mode with enough ready runs of known cost are ranked', async ({ book }) => {
  book.add([
    pairing('dear', 30, 4),
    pairing('wasteful', 10, 1, { runs: 50, microUsd: 50e6 }),
    pairing('cheap', 10, 2),
    pairing('rare', 9, 0.1),
    pairing('unpriced', 20, 0.1, { unpriced: 20 }),
    pairing('alone', 12, 9, {}, 'opus', 'planned'),
  ]);
  const { pairings } = await book.report();
  expect(pairings.map(({ writer, rank, costPerReadyRun }) => [writer, rank, costPerReadyRun.usd])).toEqual([
    ['cheap', 1, 2],
    ['dear', 2, 4],
    ['wasteful', 3, 5],
    ['unpriced', null, 0.1],
    ['alone', null, 9],
    ['rare', null, 0.1],
  ]);
});

test("a writer's runs that failed before review weigh on its pairings' cost and rank", async ({ book }) => {
  const failed = { runs: 30, priced: 30, microUsd: 60e6 };
  book.add([
    pairing('careless', 10, 1),
    pairing('careless', 20, 1.5, {}, 'mild'),
    pairing('careless', 0, 0, failed, NO_REVIEWER),
    ['writer', ['careless', 'direct'], { ...failed, reviewed: 30 }],
    pairing('careful', 10, 2),
    pairing('careful', 10, 0.1, {}, NO_REVIEWER),
  ]);
  const { pairings } = await book.report();
  expect(pairings.map((each) => [each.writer, each.reviewer, each.rank, each.costPerReadyRun?.usd])).toEqual([
    ['careful', 'opus', 1, 2],
    ['careless', 'opus', 2, 3],
    ['careless', 'mild', 3, 3.5],
    ['careless', null, null, undefined],
    ['careful', null, null, 0.1],
  ]);
});

const family = (relation, approvals, reviews) => ['family', [relation], { approvals, reviews }];
const wait = (cause, hours, count = 1) => ['wait', [cause], { count, ms: hours * 3_600_000 }];
const round = (number, passed, held) => ['round', [String(number)], { passed, held }];
const overruled = (times, count) => ['adjudication', ['rejected'], { overruled: times, count }];

test.for([
  [
    'review.independence',
    [family('same', 19, 20), family('cross', 8, 20)],
    [family('same', 5, 5), family('cross', 0, 20)],
  ],
  ['adjudicators', [overruled(9, 12)], [overruled(5, 5)]],
  [
    'tiers.standard',
    [pairing('a', 20, 4), pairing('b', 10, 2)],
    [pairing('a', 20, 4), pairing('b', 10, 2, {}, 'mild')],
  ],
  ['tier', [['escalation', ['fix'], { runs: 25 }]], [['escalation', ['fix'], { runs: 14 }]]],
  ['review.rounds', [round(3, 1, 20)], [round(2, 1, 20), round(3, 15, 19)]],
  ['instructions.writer', [['retry', ['checks_failed'], { count: 50 }]], [['retry', ['checks_failed'], { count: 9 }]]],
  ['tiers', [wait('provider_reset', 3)], [wait('provider_reset', 0.5)]],
  ['budget', [wait('budget', 3, 12)], [wait('budget', 3, 2)]],
  ['dailyUsd', [wait('daily_budget', 9)], [wait('dependency', 9)]],
  ['concurrency', [wait('queued', 9)], [wait('queued', 2)]],
])('a hint names %s on good evidence, and not on thin', async ([setting, good, thin], { book }) => {
  book.add([runs(40), ...good], { repo: '/good' });
  book.add([runs(40), ...thin], { repo: '/thin' });
  expect((await book.report({ repo: '/good' })).hints.map((hint) => hint.setting)).toEqual([setting]);
  expect((await book.report({ repo: '/thin' })).hints).toEqual([]);
});

const MANY = Number(process.env.INSIGHT_RUNS ?? 730);

test('a report on a year lets other work run', { timeout: 30_000 + MANY * 5 }, async ({ book, annotate }) => {
  const days = daysUntil(DAY, 365);
  const spend = { calls: 2, priced: 2, microUsd: 123_457, inputTokens: 90_000, outputTokens: 4000 };
  book.atOnce(() => {
    for (let index = 0; index < MANY; index++) {
      const [agent, repo, day] = [`agent-${index % 7}`, `/repo-${index % 23}`, days[index % 365]];
      const lines = [runs(1), pairing(agent, 1, 2, {}, `reviewer-${index % 3}`), round((index % 4) + 1, 1, 1)];
      const calls = [
        ['role', ['implement'], spend],
        ['role', ['review'], spend],
        ['model', [agent], spend],
      ];
      book.add([...lines, ...calls, family('cross', 1, 1), wait('queued', 1)], { repo, day });
    }
  });
  const turns = [performance.now()];
  const spin = () => {
    turns.push(performance.now());
    other = setImmediate(spin);
  };
  let other = setImmediate(spin);
  const { totals } = await book.report({ days: 365 });
  clearImmediate(other);
  turns.push(performance.now());
  const longest = Math.max(...turns.slice(1).map((time, index) => time - turns[index]));
  await annotate(`${MANY} runs: ${Math.round(turns.at(-1) - turns[0])} ms, at most ${Math.round(longest)} ms at once`);
  expect(totals).toMatchObject({ runs: MANY, cost: { usd: (MANY * 2 * 123_457) / 1e6 } });
  expect(turns.length).toBeGreaterThan(10);
});
