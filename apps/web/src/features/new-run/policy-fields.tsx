import type { Mode, RunSettings } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  BUDGET_SETTINGS,
  COMMAND_SETTINGS,
  PLAN_SETTINGS,
  POLICY_SETTINGS,
  type SettingEdits,
  textOf,
} from '../../domain/settings/editable.ts';
import { SettingFields } from '../../domain/settings/setting-fields.tsx';
import { trpc } from '../../live/client.ts';
import { linesOf } from '../../ui/fields.tsx';
import { Disclosure } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';

const TYPING_PAUSE_MS = 300;

function summarize(settings: RunSettings, edits: SettingEdits): string {
  const text = (key: keyof SettingEdits): string => edits[key] ?? textOf(settings, key);
  const review =
    text('review.policy') === 'off' ? 'no review' : `up to ${plural(Number(text('review.rounds')), 'review round')}`;
  const { length: checks } = linesOf(text('verify'));
  return [
    checks === 0 ? 'No checks' : plural(checks, 'check'),
    review,
    text('budget.usd') ? `$${text('budget.usd')}` : 'no cost limit',
    text('budget.time') || 'no time limit',
  ].join(' · ');
}

interface PolicyFieldsProps {
  repo: string;
  mode: Mode;
  edits: SettingEdits;
  onEdits(edits: SettingEdits): void;
}

/** Shows the repository's run settings, and lets the user change them for the new run only. */
export function PolicyFields({ repo, mode, ...editing }: PolicyFieldsProps): ReactNode {
  const [path] = useDebouncedValue(repo.trim() || undefined, TYPING_PAUSE_MS);
  const query = useQuery(trpc.machine.settings.queryOptions({ repo: path }, { placeholderData: keepPreviousData }));
  const fields = [...BUDGET_SETTINGS, ...POLICY_SETTINGS, ...(mode === 'planned' ? PLAN_SETTINGS : [])];
  return (
    <div className="rounded-md border">
      <Disclosure
        className="px-3 py-2"
        summary={
          <span className="flex grow flex-wrap justify-between gap-x-3">
            <span className="font-medium">Policy and budget</span>
            <span className="text-soft">{query.data && summarize(query.data.run, editing.edits)}</span>
          </span>
        }
      >
        <div className="space-y-3 border-t p-3">
          <Loaded query={query}>
            {({ run }) => (
              <>
                <SettingFields fields={fields} settings={run} {...editing} className="sm:grid-cols-3" />
                <SettingFields fields={COMMAND_SETTINGS} settings={run} {...editing} className="sm:grid-cols-2" />
              </>
            )}
          </Loaded>
        </div>
      </Disclosure>
    </div>
  );
}
