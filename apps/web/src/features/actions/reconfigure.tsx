import { type ReactNode, useState } from 'react';
import { COMMAND_SETTINGS, type Edits, layerOf, POLICY_SETTINGS } from '../../domain/settings/editable.ts';
import { SettingFields } from '../../domain/settings/setting-fields.tsx';
import { useRun } from '../../live/runs.ts';
import { Fold } from '../../ui/layout.tsx';
import { Loaded } from '../../ui/states.tsx';
import { ActionForm, type DialogProps } from './action-form.tsx';

export function ReconfigureDialog({ intent }: DialogProps): ReactNode {
  const [{ id, reason }] = intent.runs;
  const query = useRun(id);
  const [edits, setEdits] = useState<Edits>({});
  const isAboutReview = reason === 'no_reviewer' || reason === 'no_verdict' || reason === 'review_ceiling';
  return (
    <ActionForm intent={intent} request={() => ({ action: 'reconfigure', settings: layerOf(edits) })}>
      <p>
        Reads the settings files again, lays your changes below over them, and tries again. Changed checks or review
        settings void the results that they gave.
      </p>
      <Loaded query={query}>
        {({ settings }) => (
          <>
            <Fold summary="Setup and checks" startOpen={!isAboutReview} className="font-medium">
              <SettingFields
                fields={COMMAND_SETTINGS}
                settings={settings}
                edits={edits}
                onEdits={setEdits}
                className="mt-3"
              />
            </Fold>
            <Fold summary="Policy" startOpen={isAboutReview} className="font-medium">
              <SettingFields
                fields={POLICY_SETTINGS}
                settings={settings}
                edits={edits}
                onEdits={setEdits}
                className="mt-3 sm:grid-cols-2"
              />
            </Fold>
          </>
        )}
      </Loaded>
    </ActionForm>
  );
}
