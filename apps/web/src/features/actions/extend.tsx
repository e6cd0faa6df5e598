import type { LimitKey, RunSummary } from '@countersign/shared';
import { LIMIT_LABELS, limitOf, lowerFirst, needsSentence } from '@countersign/shared/wording';
import { ArrowRight } from 'lucide-react';
import { type ReactNode, useId, useState } from 'react';
import { AssumedCost } from '../../domain/status/assumed-cost.tsx';
import { type BudgetUse, useBudgetUse } from '../../domain/status/budget-use.ts';
import { Button } from '../../ui/button.tsx';
import { Input } from '../../ui/fields.tsx';
import { ProblemText, useFieldProblem } from '../../ui/form.tsx';
import { Disclosure } from '../../ui/layout.tsx';
import { ActionForm, type DialogProps, useCurrentRun } from './action-form.tsx';
import {
  type Amounts,
  extensionOf,
  LIMIT_KEYS,
  LIMITS,
  neededBy,
  pressingLimits,
  readAmount,
  usedOf,
} from './limits.ts';
import { useDialogDraft } from './use-dialog-draft.ts';

const ALWAYS_SHOWN: LimitKey[] = ['usd', 'time', 'rounds'];

/** Every field starts empty, so that nothing is added which the operator did not choose. */
export function ExtendDialog({ pending }: DialogProps): ReactNode {
  const { runs } = pending;
  const current = useCurrentRun(runs[0]);
  const budgetUse = useBudgetUse(current);
  const [pressing] = useState(() => pressingLimits(runs, budgetUse));
  const [amounts, setAmounts] = useDialogDraft<Amounts>(pending, 'amounts', {});
  const extendable = LIMIT_KEYS.filter((key) => runs.some((run) => limitOf(run, key) !== null));
  const first = [...new Set([...pressing, ...ALWAYS_SHOWN])].filter((key) => extendable.includes(key));
  const others = extendable.filter((key) => !first.includes(key));
  const readings = LIMIT_KEYS.map((key) => readAmount(key, amounts[key]));
  const addsSomething = readings.every(({ problem }) => !problem) && readings.some(({ value }) => value);
  const rows = (keys: LimitKey[], after: RunSummary | null | undefined): ReactNode => (
    <div className="divide-y rounded-md border">
      {keys.map((key) => (
        <LimitRow
          key={key}
          limitKey={key}
          amount={amounts[key] ?? ''}
          onAmount={(amount) => setAmounts({ ...amounts, [key]: amount })}
        >
          {runs.length === 1 ? (
            <LimitUse run={current} after={after} budgetUse={budgetUse} limitKey={key} />
          ) : (
            <BulkNeed runs={runs} limitKey={key} />
          )}
        </LimitRow>
      ))}
    </div>
  );
  return (
    <ActionForm
      pending={pending}
      request={addsSomething ? (run) => ({ action: 'extend', ...extensionOf(run, amounts) }) : null}
    >
      {(preview) => (
        <>
          {runs.length === 1 && current.needs && <p>{needsSentence(current.needs)}</p>}
          {rows(first, preview?.after)}
          <Disclosure summary="Other limits" startOpen={others.some((key) => amounts[key])} className="text-soft">
            <div className="mt-2">{rows(others, preview?.after)}</div>
          </Disclosure>
        </>
      )}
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
  const { unit, scale, presets, format, whole } = LIMITS[limitKey];
  const label = LIMIT_LABELS[limitKey];
  const reading = readAmount(limitKey, amount);
  const problem = useFieldProblem(limitKey, label, reading.problem);
  const problemId = useId();
  return (
    <fieldset aria-label={label} className="min-w-0 space-y-1 px-3 py-2.5">
      <div className="flex items-center justify-between gap-x-3 gap-y-2 max-sm:flex-wrap">
        <div className="min-w-0">
          <div className="font-medium">{label}</div>
          {children}
        </div>
        <div className="flex shrink-0 items-center gap-1 max-sm:w-full">
          {presets.map((preset) => (
            <Button
              key={preset}
              aria-pressed={reading.value === preset}
              onClick={() => onAmount(reading.value === preset ? '' : String(preset))}
              className="w-14 text-xs aria-pressed:border-accent aria-pressed:bg-accent/10 aria-pressed:text-accent"
            >
              +{format(preset * scale)}
            </Button>
          ))}
          <div className="ml-1 w-24 grow">
            <Input
              inputMode={whole ? 'numeric' : 'decimal'}
              autoComplete="off"
              aria-label={`Add to ${lowerFirst(label)}, in ${unit}`}
              aria-invalid={problem !== undefined}
              aria-describedby={problem && problemId}
              placeholder={unit}
              value={amount}
              onText={onAmount}
            />
          </div>
        </div>
      </div>
      <ProblemText id={problemId}>{problem}</ProblemText>
    </fieldset>
  );
}

function BulkNeed({ runs, limitKey }: { runs: RunSummary[]; limitKey: LimitKey }): ReactNode {
  const needed = neededBy(runs, limitKey);
  return (
    needed > 0 && <div className="text-soft text-xs">At least +{LIMITS[limitKey].format(needed)} for all to go on</div>
  );
}

interface LimitUseProps {
  run: RunSummary;
  /** The run as the extension would leave it. */
  after: RunSummary | null | undefined;
  budgetUse: BudgetUse;
  limitKey: LimitKey;
}

function LimitUse({ run, after, budgetUse, limitKey }: LimitUseProps): ReactNode {
  const { format } = LIMITS[limitKey];
  const limit = limitOf(run, limitKey) ?? 0;
  const newLimit = (after && limitOf(after, limitKey)) ?? limit;
  const used = usedOf(run, budgetUse, limitKey);
  return (
    <div className="flex flex-wrap items-center gap-x-1 text-soft text-xs tabular-nums">
      {used === null ? `Limit ${format(limit)}` : `${used} used of ${format(limit)}`}
      {newLimit > limit && (
        <span className="flex items-center gap-1 font-medium text-accent">
          <ArrowRight className="size-3" />
          new limit {format(newLimit)}
        </span>
      )}
      {limitKey === 'usd' && <AssumedCost usd={budgetUse.usd.assumedUsd} />}
    </div>
  );
}
