import { Action } from '@countersign/shared';
import type { Dice } from './dice.ts';
import { configurationOf, randomAgents, randomLayer } from './scenario.ts';

const PLENTY = { usd: 100, time: '10h', calls: 500, turnsPerCall: 10, timePerCall: '1m', rounds: 1, fixes: 1 };

const command = (request, lookups = {}) => ({ type: 'act', by: 'operator', request, lookups });
const reconfigure = (run, layer) =>
  command({ action: 'reconfigure' }, { configuration: configurationOf([...run.layers, layer]) });

function someFindings(dice: Dice, run) {
  const chosen = run.review.findings.filter(({ status }) =>
    dice.chance(['open', 'proposed'].includes(status) ? 0.8 : 0.02),
  );
  return chosen.length > 0 ? chosen.map(({ id }) => id) : ['F-1'];
}

/** Any action at all, whether or not it makes sense now. */
export function randomAction(dice: Dice, run, possible) {
  const waives = possible.includes('waive') && dice.chance(0.4);
  const action = waives ? 'waive' : dice.pick(dice.chance(0.7) ? possible : Action.options);
  const head = dice.chance(0.8) ? run.head : dice.pick([run.base, ...run.work.heads.map((each) => each.head)]);
  if (action === 'reject' && dice.chance(0.6)) return command({ action: 'pause' });
  if (action === 'reconfigure')
    return reconfigure(
      run,
      dice.pick([
        {},
        { review: { approval: 'required' } },
        { deliver: randomLayer(dice).deliver },
        { review: randomLayer(dice).review },
        { review: { threshold: randomLayer(dice).review.threshold } },
        { writers: randomAgents(dice) },
        { verify: ['other'] },
        { setup: [dice.hash()] },
      ]),
    );
  const body = {
    clear: { head, reason: 'Fine', ...dice.pick([{}, { despiteChecks: true }, { checksOnly: true }]) },
    merge: { head },
    'approve-plan': { hash: dice.pick(run.plan.versions)?.hash ?? head },
    extend: dice.pick([{ rounds: 1 }, { fixes: 1 }, { usd: 1 }, { time: '5m' }, { calls: 3 }, { tokens: 5 }]),
    waive: { head, reason: 'Mistaken', findings: someFindings(dice, run) },
    revise: {
      message: 'Change it',
      ...dice.pick([{}, {}, { acceptance: [{ id: 'AC-1', text: dice.hash() }] }, { spec: dice.hash() }]),
    },
    steer: { message: 'Mind it' },
    answer: { message: 'Euros' },
    'follow-up': { message: 'More' },
    'hand-back': dice.pick([{}, { message: 'Go on' }]),
  }[action];
  return command({ action, ...body });
}

/** What a sensible operator does about a run that stands still. */
export function sensibleAnswer(run, { state, reason, budgetHit }) {
  if (run.operator.takenOverBy) return command({ action: 'hand-back' });
  if (state !== 'needs_operator') return command({ action: 'resume' });
  switch (reason) {
    case 'budget':
      return budgetHit === 'usdPerCall' ? reconfigure(run, {}) : command({ action: 'extend', ...PLENTY });
    case 'review_ceiling':
    case 'checks_failing':
      return command({ action: 'extend', ...PLENTY });
    case 'approval_required':
      return command({
        action: 'clear',
        head: run.head,
        reason: 'Fine',
        despiteChecks: run.forge.pullRequest?.ci === 'failed',
      });
    case 'plan_approval':
      return command({ action: 'approve-plan', hash: run.plan.versions.at(-1).hash });
    case 'actions_open':
      return command({ action: 'resume', reason: 'Later' });
    case 'dependency_rejected':
      return command({ action: 'reject' });
    case 'agent_blocked':
    case 'no_change':
      return command({ action: 'revise', message: 'Go on' });
    case 'no_reviewer':
      return reconfigure(run, { review: { quorum: 1, independence: 'agent', reviewers: [] } });
    case 'providers_unavailable':
      return run.settings.writers.includes('gone')
        ? reconfigure(run, { writers: [], review: { quorum: 1, independence: 'agent', reviewers: [] } })
        : command({ action: 'resume' });
    default:
      return command({ action: 'resume' });
  }
}
