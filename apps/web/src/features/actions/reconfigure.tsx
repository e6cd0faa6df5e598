import type { Reason } from '@countersign/shared';
import type { ReactNode } from 'react';
import {
  AGENT_SETTINGS,
  COMMAND_SETTINGS,
  COMMIT_SETTINGS,
  layerOf,
  POLICY_SETTINGS,
  type SettingEdits,
} from '../../domain/settings/editable.ts';
import { SettingFields } from '../../domain/settings/setting-fields.tsx';
import { useRun } from '../../live/runs.ts';
import { Disclosure } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { ActionForm, type DialogProps } from './action-form.tsx';
import { useDialogDraft } from './use-dialog-draft.ts';

const ANSWERED_BY_POLICY: (Reason | null)[] = ['no_reviewer', 'no_verdict', 'review_ceiling', 'providers_unavailable'];

export function ReconfigureDialog({ pending }: DialogProps): ReactNode {
  const [{ id, reason }] = pending.runs;
  const query = useRun(id);
  const [edits, setEdits] = useDialogDraft<SettingEdits>(pending, 'edits', {});
  // Edits from an earlier opening would be sent, so they must be seen.
  const hasEdits = Object.keys(edits).length > 0;
  const isAboutPolicy = ANSWERED_BY_POLICY.includes(reason);
  return (
    <ActionForm pending={pending} request={() => ({ action: 'reconfigure', settings: layerOf(edits) })}>
      <p>Reads the settings files again, and lays your changes below over them.</p>
      <Loaded query={query}>
        {({ settings }) => (
          <>
            <Disclosure summary="Setup and checks" startOpen={!isAboutPolicy || hasEdits} className="font-medium">
              <SettingFields
                fields={COMMAND_SETTINGS}
                settings={settings}
                edits={edits}
                onEdits={setEdits}
                className="mt-3"
              />
            </Disclosure>
            <Disclosure summary="Policy" startOpen={isAboutPolicy || hasEdits} className="font-medium">
              <SettingFields
                fields={[...AGENT_SETTINGS, ...POLICY_SETTINGS, ...COMMIT_SETTINGS]}
                settings={settings}
                edits={edits}
                onEdits={setEdits}
                className="mt-3 sm:grid-cols-2"
              />
            </Disclosure>
          </>
        )}
      </Loaded>
    </ActionForm>
  );
}
