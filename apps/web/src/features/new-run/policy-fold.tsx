import type { Mode, RunSettings } from '@countersign/shared';
import { plural } from '@countersign/shared/wording';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import {
  BUDGET_SETTINGS,
  COMMAND_SETTINGS,
  type Edits,
  PLAN_SETTINGS,
  POLICY_SETTINGS,
  textOf,
} from '../../domain/settings/editable.ts';
import { SettingFields } from '../../domain/settings/setting-fields.tsx';
import { trpc } from '../../live/client.ts';
import { linesOf } from '../../ui/fields.tsx';
import { Fold } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';

const TYPING_PAUSE_MS = 300;

function summarize(settings: RunSettings, edits: Edits): string {
  const text = (key: keyof Edits): string => edits[key] ?? textOf(settings, key);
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

interface PolicyFoldProps {
  repo: string;
  mode: Mode;
  edits: Edits;
  onEdits(edits: Edits): void;
}

/** The settings that this repository's runs get, open to change for this one. */
export function PolicyFold({ repo, mode, ...editing }: PolicyFoldProps): ReactNode {
  const [path] = useDebouncedValue(repo.trim() || undefined, TYPING_PAUSE_MS);
  const query = useQuery(trpc.machine.settings.queryOptions({ repo: path }, { placeholderData: keepPreviousData }));
  const fields = [...BUDGET_SETTINGS, ...POLICY_SETTINGS, ...(mode === 'planned' ? PLAN_SETTINGS : [])];
  return (
    <div className="rounded-md border">
      <Fold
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
      </Fold>
    </div>
  );
}
