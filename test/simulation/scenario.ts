import { applyLayer, DEFAULT_RUN_SETTINGS } from '@countersign/shared';
import type { Dice } from './dice.ts';

const agent = (name, family, account = name) => [name, { name, engine: 'command', family, account }];

export function randomMachineSettings(dice: Dice) {
  const agents = Object.fromEntries([
    agent('wren', 'a', 'shared'),
    agent('lark', 'b'),
    agent('osprey', 'c', 'shared'),
    agent('kite', 'a'),
    agent('owl', 'd'),
  ]);
  if (dice.chance(0.3)) agents.osprey.concurrency = 1;
  const tiers = dice.pick([
    { standard: ['wren'], complex: ['osprey'] },
    { standard: ['wren', 'lark'], complex: ['osprey', 'kite'] },
    { standard: ['wren', 'lark'], complex: ['osprey', 'wren'] },
    { standard: ['wren', 'lark'], complex: [] },
  ]);
  const adjudicators = dice.pick([['owl'], null, null, []]);
  return { agents, tiers, adjudicators, concurrency: dice.upTo(3), dailyUsd: dice.chance(0.15) ? 1 : null };
}

/** Mostly none, which leaves the choice to the tiers. `gone` is no agent, like one that was removed after submission. */
export function randomAgents(dice: Dice) {
  if (dice.chance(0.65)) return [];
  return [
    ...new Set(
      Array.from({ length: dice.upTo(4) }, () => dice.pick(['wren', 'lark', 'osprey', 'kite', 'owl', 'gone'])),
    ),
  ];
}

export function randomLayer(dice: Dice) {
  const { pick } = dice;
  return {
    verify: pick([[], ['check'], ['check', 'lint']]),
    test: pick([null, 'test']),
    proof: pick(['auto', 'auto', '5m', 'off']),
    tier: pick(['standard', 'standard', 'standard', 'complex']),
    writers: randomAgents(dice),
    fixAttempts: pick([0, 1, 3]),
    review: {
      policy: pick(['full', 'full', 'diff_only', 'spec_only', 'off']),
      rounds: dice.upTo(3),
      threshold: pick(['no_critical', 'no_important', 'all_clear']),
      quorum: pick([1, 1, 2]),
      reviewers: randomAgents(dice),
      independence: pick(['agent', 'agent', 'family', 'none']),
      escalate: dice.chance(0.8),
      adjudicate: dice.chance(0.8),
      tieBreak: pick(['ask', 'proceed', 'stop']),
      onRejection: pick(['ask', 'ask', 'close']),
      approval: pick(['auto', 'auto', 'required']),
    },
    plan: { approval: pick(['auto', 'required']), attempts: dice.upTo(3) },
    budget: { usd: pick([1, 25]), calls: pick([6, 60]), time: pick(['5m', '2h']), timePerCall: '10m' },
    merge: { strategy: pick(['merge', 'squash']), groupSize: pick([1, 2, 8, 8]), push: dice.chance(0.1) },
    deliver: pick(['branch', 'merge', 'merge', 'push', 'pull_request']),
  };
}

export function configurationOf(layers) {
  return {
    settings: layers.reduce(applyLayer, DEFAULT_RUN_SETTINGS),
    layers,
    repositoryChecks: ['check'],
    chosenLimits: ['usd'],
  };
}

const CHECKOUTS = [
  { repo: '/shop', repoId: '/shop' },
  { repo: '/shop', repoId: '/shop' },
  { repo: '/linked-worktree-of-shop', repoId: '/shop' },
  { repo: '/blog', repoId: '/blog' },
];

export function randomSubmission(dice: Dice, earlier) {
  const checkout = dice.pick(CHECKOUTS);
  const id = `run-${earlier.length + 1}`;
  const mode = dice.pick(['direct', 'direct', 'direct', 'planned', 'checklist']);
  const steps = [
    { title: 'First', items: ['Dig', 'Plant'] },
    { title: 'Second', items: dice.pick([[], ['Water']]) },
  ];
  const request = {
    repo: checkout.repo,
    // Every other task is so long that its run is abridged while it waits.
    task: 'Build it. '.repeat(earlier.length % 2 === 0 ? 500 : 1),
    scope: dice.pick([[], [], ['src/**'], ['docs/**']]),
    priority: dice.pick([0, 0, 1]),
    acceptance: dice.pick([[], ['It works', 'It is quick']]),
    ...(mode === 'checklist' && { steps, reviewLevel: dice.upTo(3) - 1 }),
  };
  return {
    ...configurationOf([randomLayer(dice)]),
    ...checkout,
    id,
    by: 'operator',
    title: id,
    branch: `countersign/${id}`,
    base: dice.hash(),
    baseRef: 'main',
    after: earlier.flatMap((run) => (run.repoId === checkout.repoId && dice.chance(0.4) ? run.id : [])),
    mode,
    request,
  };
}

/** A plain run of the shop, which ends ready. */
export function overnightSubmission(dice: Dice, earlier) {
  const submission = randomSubmission(dice, earlier);
  const { task, scope, priority } = submission.request;
  const layer = {
    verify: ['check'],
    review: { policy: 'diff_only' },
    budget: { timePerCall: '10m' },
    merge: randomLayer(dice).merge,
  };
  return {
    ...submission,
    ...configurationOf([layer]),
    ...CHECKOUTS[0],
    mode: 'direct',
    after: earlier.flatMap(({ id }) => (dice.chance(0.2) ? id : [])),
    request: { repo: CHECKOUTS[0].repo, task, scope, priority },
  };
}
