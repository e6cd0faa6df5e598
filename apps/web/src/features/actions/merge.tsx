import type { RunSummary } from '@countersign/shared';
import { shortHash } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { FlagsAndProof } from '../../domain/status/proof.tsx';
import { useRun } from '../../live/runs.ts';
import { ActionForm, type DialogProps } from './action-form.tsx';
import { ReasonField } from './reason-field.tsx';
import { useDialogDraft } from './use-dialog-draft.ts';

/** The flags are left to the action's effect. */
function ProofOf({ seen }: { seen: RunSummary }): ReactNode {
  const run = useRun(seen.id).data;
  return run?.head === seen.head && <FlagsAndProof run={run} flags="without" />;
}

export function MergeDialog({ pending }: DialogProps): ReactNode {
  const [seen, ...others] = pending.runs;
  const [reason, setReason] = useDialogDraft(pending, 'reason', '');
  return (
    <ActionForm
      pending={pending}
      request={(run) => ({ action: 'merge', head: run.head, reason: reason.trim() || undefined })}
      confirm={others.length === 0 ? `Merge ${shortHash(seen.head)}` : undefined}
      effectFirst
    >
      {others.length === 0 && <ProofOf seen={seen} />}
      <ReasonField value={reason} onText={setReason} />
    </ActionForm>
  );
}
