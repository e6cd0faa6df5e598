import type { RunSummary } from '@countersign/shared';
import { lowerFirst } from '@countersign/shared/wording';
import { ArrowRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { AssumedCost } from '../../domain/status/assumed-cost.tsx';
import { type BudgetUse, useBudgetUse } from '../../domain/status/budget-use.ts';
import { Button } from '../../ui/button.tsx';
import { Input } from '../../ui/fields.tsx';
import { Disclosure } from '../../ui/layout.tsx';
import { ActionForm, type DialogProps, useCurrentRun } from './action-form.tsx';
import { RunNames } from './confirm.tsx';
import {
  type Amounts,
  extensionOf,
  LIMIT_KEYS,
  LIMITS,
  type LimitKey,
  limitOf,
  suggestedLimit,
  usedOf,
} from './limits.ts';

const ALWAYS_SHOWN: LimitKey[] = ['usd', 'time', 'rounds'];

export function ExtendDialog({ pending }: DialogProps): ReactNode {
  const { runs } = pending;
  const current = useCurrentRun(runs[0]);
  const budgetUse = useBudgetUse(current);
  const [suggested] = useState(() => suggestedLimit(current, budgetUse));
  const [amounts, setAmounts] = useState<Amounts>({ [suggested]: String(LIMITS[suggested].presets[0]) });
  const extendable = LIMIT_KEYS.filter((key) => runs.some((run) => limitOf(run, key) !== null));
  const first = [...new Set([suggested, ...ALWAYS_SHOWN])].filter((key) => extendable.includes(key));
  const rows = (keys: LimitKey[]): ReactNode => (
    <div className="divide-y rounded-md border">
      {keys.map((key) => (
        <LimitRow
          key={key}
          limitKey={key}
          amount={amounts[key] ?? ''}
          onAmount={(amount) => setAmounts({ ...amounts, [key]: amount })}
        >
          {runs.length === 1 && (
            <LimitPreview run={current} budgetUse={budgetUse} limitKey={key} added={Number(amounts[key])} />
          )}
        </LimitRow>
      ))}
    </div>
  );
  const addsSomething = Object.values(amounts).some((amount) => Number(amount) > 0);
  return (
    <ActionForm
      pending={pending}
      request={addsSomething ? (run) => ({ action: 'extend', ...extensionOf(run, amounts) }) : null}
    >
      <p>Takes effect at once, also on a step at work. A run held by the limit goes on.</p>
      {runs.length > 1 && <RunNames runs={runs} />}
      {rows(first)}
      <Disclosure summary="Other limits" className="text-soft">
        <div className="mt-2">{rows(extendable.filter((key) => !first.includes(key)))}</div>
      </Disclosure>
    </ActionForm>
  );
}

interface LimitRowProps {
  limitKey: LimitKey;
  amount: string;
  onAmount(amount: string): void;
  children: ReactNode;
}

function LimitRow({ limitKey, amount, onAmount, children }: LimitRowProps): ReactNode {
  const { label, unit, presets, format, isInteger } = LIMITS[limitKey];
  return (
    <fieldset
      aria-label={label}
      className="flex min-w-0 items-center justify-between gap-x-3 gap-y-2 px-3 py-2.5 max-sm:flex-wrap"
    >
      <div className="min-w-0">
        <div className="font-medium">{label}</div>
        {children}
      </div>
      <div className="flex shrink-0 items-center gap-1 max-sm:w-full">
        {presets.map((preset) => (
          <Button
            key={preset}
            aria-pressed={Number(amount) === preset}
            onClick={() => onAmount(Number(amount) === preset ? '' : String(preset))}
            className="w-14 text-xs aria-pressed:border-accent aria-pressed:bg-accent/10 aria-pressed:text-accent"
          >
            +{format(preset)}
          </Button>
        ))}
        <div className="ml-1 w-24 grow">
          <Input
            type="number"
            min={0}
            step={isInteger ? 1 : 'any'}
            aria-label={`Add to ${lowerFirst(label)}, in ${unit}`}
            placeholder={unit}
            value={amount}
            onText={onAmount}
          />
        </div>
      </div>
    </fieldset>
  );
}

function LimitPreview({
  run,
  budgetUse,
  limitKey,
  added,
}: {
  run: RunSummary;
  budgetUse: BudgetUse;
  limitKey: LimitKey;
  added: number;
}): ReactNode {
  const { format } = LIMITS[limitKey];
  const limit = limitOf(run, limitKey) ?? 0;
  const used = usedOf(run, budgetUse, limitKey);
  return (
    <div className="flex flex-wrap items-center gap-x-1 text-soft text-xs tabular-nums">
      {used === null ? `Limit ${format(limit)}` : `${used} used of ${format(limit)}`}
      {added > 0 && (
        <span className="flex items-center gap-1 font-medium text-accent">
          <ArrowRight className="size-3" />
          new limit {format(limit + added)}
        </span>
      )}
      {limitKey === 'usd' && <AssumedCost usd={budgetUse.usd.assumedUsd} />}
    </div>
  );
}
