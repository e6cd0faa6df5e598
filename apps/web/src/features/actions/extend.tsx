import type { RunSummary } from '@countersign/shared';
import { lowerFirst } from '@countersign/shared/wording';
import { ArrowRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Spend, useSpend } from '../../domain/status/spend.ts';
import { Button } from '../../ui/button.tsx';
import { Input } from '../../ui/fields.tsx';
import { Fold } from '../../ui/layout.tsx';
import { ActionForm, type DialogProps, useCurrent } from './action-form.tsx';
import { RunNames } from './confirm.tsx';
import {
  type Amounts,
  extensionOf,
  LIMIT_KEYS,
  LIMITS,
  type LimitKey,
  limitOf,
  pressingLimit,
  usedOf,
} from './limits.ts';

const USUAL: LimitKey[] = ['usd', 'time', 'rounds'];

export function ExtendDialog({ intent }: DialogProps): ReactNode {
  const { runs } = intent;
  const current = useCurrent(runs[0]);
  const spend = useSpend(current);
  const [pressing] = useState(() => pressingLimit(current, spend));
  const [amounts, setAmounts] = useState<Amounts>({ [pressing]: String(LIMITS[pressing].presets[0]) });
  const extendable = LIMIT_KEYS.filter((key) => runs.some((run) => limitOf(run, key) !== null));
  const first = [...new Set([pressing, ...USUAL])].filter((key) => extendable.includes(key));
  const rows = (keys: LimitKey[]): ReactNode => (
    <div className="divide-y rounded-md border">
      {keys.map((key) => (
        <LimitRow
          key={key}
          limitKey={key}
          amount={amounts[key] ?? ''}
          onAmount={(amount) => setAmounts({ ...amounts, [key]: amount })}
        >
          {runs.length === 1 && <Standing run={current} spend={spend} limitKey={key} added={Number(amounts[key])} />}
        </LimitRow>
      ))}
    </div>
  );
  const addsSomething = Object.values(amounts).some((amount) => Number(amount) > 0);
  return (
    <ActionForm
      intent={intent}
      request={addsSomething ? (run) => ({ action: 'extend', ...extensionOf(run, amounts) }) : null}
    >
      <p>Takes effect at once, also on a step at work. A run held by the limit goes on.</p>
      {runs.length > 1 && <RunNames runs={runs} />}
      {rows(first)}
      <Fold summary="Other limits" className="text-soft">
        <div className="mt-2">{rows(extendable.filter((key) => !first.includes(key)))}</div>
      </Fold>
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
  const { label, unit, presets, format, whole } = LIMITS[limitKey];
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
            step={whole ? 1 : 'any'}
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

function Standing({
  run,
  spend,
  limitKey,
  added,
}: {
  run: RunSummary;
  spend: Spend;
  limitKey: LimitKey;
  added: number;
}): ReactNode {
  const { format } = LIMITS[limitKey];
  const limit = limitOf(run, limitKey) ?? 0;
  const used = usedOf(run, spend, limitKey);
  return (
    <div className="flex flex-wrap items-center gap-x-1 text-soft text-xs tabular-nums">
      {used === null ? `Limit ${format(limit)}` : `${used} used of ${format(limit)}`}
      {added > 0 && (
        <span className="flex items-center gap-1 font-medium text-accent">
          <ArrowRight className="size-3" />
          new limit {format(limit + added)}
        </span>
      )}
    </div>
  );
}
