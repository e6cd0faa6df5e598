import { applyLayer, DEFAULT_RUN_SETTINGS } from '@countersign/shared';
import type { Dice } from './dice.ts';

const agent = (name, family, account = name) => [name, { name, engine: 'command', family, account }];

export function randomRoster(dice: Dice) {
  const agents = Object.fromEntries([
    agent('wren', 'a', 'shared'),
    agent('lark', 'b'),
    agent('osprey', 'c', 'shared'),
    agent('kite', 'a'),
    agent('owl', 'd'),
  ]);
  if (dice.chance(0.2)) agents.osprey.concurrency = 1;
  const tiers = dice.pick([
    { standard: ['wren'], complex: ['osprey'] },
    { standard: ['wren', 'lark'], complex: ['osprey', 'kite'] },
    { standard: ['wren', 'lark'], complex: ['osprey', 'wren'] },
    { standard: ['wren', 'lark'], complex: [] },
  ]);
  return { agents, tiers, adjudicators: dice.pick([['owl'], tiers.complex, []]) };
}

export function randomLayer(dice: Dice) {
  const { pick } = dice;
  return {
    verify: pick([[], ['check'], ['check', 'lint']]),
    test: pick([null, 'test']),
    fixAttempts: pick([0, 1, 3]),
    review: {
      policy: pick(['full', 'full', 'diff_only', 'spec_only', 'off']),
      rounds: dice.upTo(3),
      threshold: pick(['no_critical', 'no_important', 'all_clear']),
      quorum: pick([1, 1, 2]),
      independence: pick(['agent', 'agent', 'family', 'none']),
      escalate: dice.chance(0.8),
      adjudicate: dice.chance(0.8),
      tieBreak: pick(['ask', 'proceed', 'stop']),
      onRejection: pick(['ask', 'ask', 'close']),
      approval: pick(['auto', 'auto', 'required']),
    },
    plan: { approval: pick(['auto', 'required']), attempts: dice.upTo(3) },
    budget: { usd: pick([1, 25]), calls: pick([6, 60]), time: pick(['5m', '2h']) },
    deliver: pick(['branch', 'branch', 'merge', 'pull_request']),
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

export function randomSubmission(dice: Dice) {
  const mode = dice.pick(['direct', 'direct', 'direct', 'planned', 'checklist']);
  const steps = [
    { title: 'First', items: ['Dig', 'Plant'] },
    { title: 'Second', items: dice.pick([[], ['Water']]) },
  ];
  const request = {
    repo: '/repo',
    task: 'Build it.',
    acceptance: dice.pick([[], ['It works', 'It is quick']]),
    ...(mode === 'checklist' && { steps, reviewLevel: dice.upTo(3) - 1 }),
  };
  return {
    ...configurationOf([randomLayer(dice)]),
    id: 'simulated',
    by: 'operator',
    title: 'Build it',
    repo: '/repo',
    branch: 'countersign/build-it',
    base: dice.hash(),
    baseRef: 'main',
    after: [],
    mode,
    request,
  };
}
