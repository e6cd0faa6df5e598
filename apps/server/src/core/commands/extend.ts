import { BudgetKey, durationToMs, Extension } from '@countersign/shared';
import { formatUsd, limitName, plural } from '@countersign/shared/wording';
import { currentPiece } from '../model/pieces.ts';
import { Refusal } from '../model/refusal.ts';
import type { AddedLimits, RunRecord } from '../model/run.ts';
import { statusOf } from '../model/status.ts';
import { needsOf } from '../policy/needs.ts';
import { gateLimit } from '../policy/plans/task-gates.ts';
import { fixLimit, rejectionsOf, roundLimit } from '../policy/rounds.ts';
import { type Handler, obstacleIfEndedOrReady, restart } from './handler.ts';

const KEYS = Extension.keyof().options;

const WORDS: Record<keyof AddedLimits, (amount: number | string) => string> = {
  usd: (amount) => `+${formatUsd(Number(amount))}`,
  usdPerCall: (amount) => `+${formatUsd(Number(amount))} a call`,
  tokens: (amount) => `+${plural(Number(amount), 'token')}`,
  calls: (amount) => `+${plural(Number(amount), 'call')}`,
  turnsPerCall: (amount) => `+${plural(Number(amount), 'turn')} a call`,
  timePerCall: (amount) => `+${amount} a call`,
  time: (amount) => `+${amount} of working time`,
  idle: (amount) => `+${amount} of silence`,
  rounds: (amount) => `+${plural(Number(amount), 'round')}`,
  fixes: (amount) => `+${plural(Number(amount), 'fix attempt')}`,
};

/** A revision can take a run past a limit. That excess is added too, so that an extension always allows more work. */
function usedPastLimit(run: RunRecord, key: keyof AddedLimits): number {
  const round = run.review.rounds.at(-1);
  if (key === 'rounds' && round) return Math.max(0, rejectionsOf(run, round) - roundLimit(run));
  if (key !== 'fixes') return 0;
  const piece = currentPiece(run);
  const pastGate = piece?.failure ? piece.failures[piece.failure.gate] - gateLimit(run) : 0;
  return Math.max(0, pastGate, Math.max(run.checks.fixes?.count ?? 0, run.forge.ciFixes) - fixLimit(run));
}

function amounts(run: RunRecord, extension: Extension): Partial<AddedLimits> {
  const added: Partial<AddedLimits> = {};
  for (const key of KEYS) {
    const amount = extension[key];
    if (amount !== undefined)
      added[key] = (typeof amount === 'string' ? durationToMs(amount) : amount) + usedPastLimit(run, key);
  }
  if (Object.keys(added).length === 0) throw new Refusal('invalid', `Say what to add: any of ${KEYS.join(', ')}.`);
  const unlimited = BudgetKey.options.find((key) => key in added && run.settings.budget[key] === null);
  if (unlimited)
    throw new Refusal('invalid', `This run has no ${limitName(unlimited)} to extend. Reconfigure it to set one.`);
  return added;
}

export const extend: Handler<'extend'> = {
  reliesOn: ['limits'],
  obstacle: obstacleIfEndedOrReady,
  describe: (_, body) => KEYS.flatMap((key) => (body[key] === undefined ? [] : WORDS[key](body[key]))).join(', '),
  apply(c, body) {
    const status = statusOf(c.run);
    const heldBy = needsOf(c.run, status)?.idle ? 'idle' : status.budgetHit;
    const added = amounts(c.run, body);
    c.emit({ type: 'limits_extended', added });
    if (added.rounds && c.run.review.rounds.at(-1)?.stall === 'final') c.emit({ type: 'stall_noted', stall: 'none' });
    if (heldBy !== null && heldBy in added) restart(c);
  },
};
