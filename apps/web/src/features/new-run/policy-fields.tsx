import { type Mode, msToDuration, type SubmitPreview } from '@countersign/shared';
import { formatUsd, plural, readNumber } from '@countersign/shared/wording';
import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  AGENT_SETTINGS,
  BUDGET_SETTINGS,
  COMMAND_SETTINGS,
  COMMIT_SETTINGS,
  PLAN_SETTINGS,
  POLICY_SETTINGS,
  type SettingEdits,
  textOf,
} from '../../domain/settings/editable.ts';
import { SettingFields } from '../../domain/settings/setting-fields.tsx';
import { linesOf } from '../../ui/fields.tsx';
import { Disclosure } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';

function summarize({ settings }: SubmitPreview, edits: SettingEdits): string {
  const text = (key: keyof SettingEdits): string => edits[key] ?? textOf(settings, key);
  const rounds = readNumber(text('review.rounds'), { whole: true }).value ?? 0;
  const review = text('review.policy') === 'off' ? 'no review' : `up to ${plural(rounds, 'review round')}`;
  const { length: checks } = linesOf(text('verify'));
  const [[writer], [reviewer]] = [linesOf(text('writers')), linesOf(text('review.reviewers'))];
  return [
    checks === 0 ? 'No checks' : plural(checks, 'check'),
    ...(writer ? [`${writer} writes`] : []),
    ...(reviewer && text('review.policy') !== 'off' ? [`${reviewer} reviews`] : []),
    review,
    text('budget.usd')
      ? `$${String(readNumber(text('budget.usd')).value ?? '?').replace(/\.\d$/, '$&0')}`
      : 'no cost limit',
    text('budget.time') || 'no time limit',
  ].join(' · ');
}

/** A plan's size is not known yet. A limit that is typed here is set, and so does not grow. */
function describeGrowth({ settings, perTask }: SubmitPreview, edits: SettingEdits): string | null {
  const grows = (key: keyof typeof perTask): boolean => perTask[key] > 0 && edits[`budget.${key}`] === undefined;
  const added = [
    grows('usd') && formatUsd(perTask.usd),
    grows('time') && msToDuration(perTask.time),
    grows('calls') && plural(perTask.calls, 'call'),
  ].filter(Boolean);
  if (added.length === 0) return null;
  const example = grows('usd') ? ` Five tasks get ${formatUsd((settings.budget.usd ?? 0) + 4 * perTask.usd)}.` : '';
  return `Each task of the plan after the first adds ${added.join(', ')}.${example} A limit that you set does not grow.`;
}

interface PolicyFieldsProps {
  preview: UseQueryResult<SubmitPreview>;
  mode: Mode;
  edits: SettingEdits;
  onEdits(edits: SettingEdits): void;
}

/** Shows the settings that the run would get, and lets the user change them for it alone. */
export function PolicyFields({ preview, mode, ...editing }: PolicyFieldsProps): ReactNode {
  const fields = [
    ...BUDGET_SETTINGS,
    ...POLICY_SETTINGS,
    ...COMMIT_SETTINGS,
    ...(mode === 'planned' ? PLAN_SETTINGS : []),
  ];
  const growth = preview.data && describeGrowth(preview.data, editing.edits);
  return (
    <div className="rounded-md border">
      <Disclosure
        className="px-3 py-2"
        summary={
          <span className="flex grow flex-wrap justify-between gap-x-3">
            <span className="font-medium">Policy and budget</span>
            <span className="text-soft">{preview.data && summarize(preview.data, editing.edits)}</span>
            {preview.error && <span className="basis-full text-soft text-xs">{preview.error.message}</span>}
            {growth && <span className="basis-full text-soft text-xs">{growth}</span>}
          </span>
        }
      >
        <div className="space-y-3 border-t p-3">
          {preview.isEnabled ? (
            <Loaded query={preview}>
              {({ settings }) => (
                <>
                  <SettingFields fields={AGENT_SETTINGS} settings={settings} {...editing} className="sm:grid-cols-2" />
                  <SettingFields fields={fields} settings={settings} {...editing} className="sm:grid-cols-3" />
                  <SettingFields
                    fields={COMMAND_SETTINGS}
                    settings={settings}
                    {...editing}
                    className="sm:grid-cols-2"
                  />
                </>
              )}
            </Loaded>
          ) : (
            <p className="text-soft">Name a repository to see its settings.</p>
          )}
        </div>
      </Disclosure>
    </div>
  );
}
