// Command lines, ready to paste.

import { msToDuration } from '../duration.ts';
import type { Batch } from '../views/digest.ts';
import type { Run, RunSummary } from '../views/run.ts';
import type { Action } from '../vocabulary.ts';
import { isDurationKey } from '../vocabulary.ts';
import { shortHash } from './format.ts';
import { limitOf, neededAmounts } from './limits.ts';
import { shellWord } from './shell.ts';

/** Suggests doubling a limit, since the least amount that lets the run go on would be used up at once. */
function extendFlags(run: RunSummary): string {
  const flags = neededAmounts(run.needs).map(([key, least]) => {
    const limit = limitOf(run, key) ?? 0;
    const amount = key === 'rounds' || key === 'fixes' ? least : limit + (least > limit ? least : 0);
    return `--${flagName(key)} ${isDurationKey(key) ? msToDuration(amount) : Number(amount.toFixed(6))}`;
  });
  return flags.join(' ');
}

export const flagName = (field: string): string => field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** The command for an action, ready to paste. */
export function commandFor(run: RunSummary & Partial<Pick<Run, 'plan'>>, action: Action): string {
  const head = `--head ${shortHash(run.head)}`;
  const flags: Partial<Record<Action, string>> = {
    extend: extendFlags(run),
    clear: `${head} ${run.reason === 'checks_failing' ? '--checks-only ' : ''}--reason "…"`,
    waive: `${head} --findings … --reason "…"`,
    resume: run.reason === 'actions_open' ? '--reason "…"' : '',
    revise: '--message "…"',
    'approve-plan': `--hash ${shortHash(run.plan?.hash ?? '')}`,
  };
  return `countersign ${action} ${run.id} --seen ${run.version} ${flags[action] ?? ''}`.trim();
}

/** A run at the head that was seen, as `countersign merge` takes it. */
export const runAtHead = ({ id, head }: Pick<RunSummary, 'id' | 'head'>): string => `${id}@${shortHash(head)}`;

export const mergeCommand = (runs: RunSummary[]): string => `countersign merge ${runs.map(runAtHead).join(' ')}`;

/** Half as much again as has been spent, in whole dollars. */
export const suggestedLimit = ({ countedUsd, limitUsd }: Batch): number =>
  Math.ceil(Math.max(countedUsd, limitUsd ?? 0) * 1.5);

export const raiseCommand = (batch: Batch): string =>
  `countersign batch ${shellWord(batch.name)} --usd ${suggestedLimit(batch)}`;
