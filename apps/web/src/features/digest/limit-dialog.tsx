import type { Batch } from '@countersign/shared';
import { formatUsd, readNumber, suggestedLimit } from '@countersign/shared/wording';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { queryClient, trpc } from '../../live/client.ts';
import { Button } from '../../ui/button.tsx';
import { Dialog, DialogBody, DialogFooter } from '../../ui/dialog.tsx';
import { Field, Input } from '../../ui/fields.tsx';
import { Form, FormNotice } from '../../ui/form.tsx';
import { Notice } from '../../ui/states.tsx';
import { toast } from '../../ui/toasts.tsx';

export function LimitDialog({ batch, onClose }: { batch: Batch; onClose(): void }): ReactNode {
  const { name, limitUsd, countedUsd } = batch;
  const isSpent = limitUsd !== null && countedUsd >= limitUsd;
  const [typed, setTyped] = useState(String((isSpent ? suggestedLimit(batch) : limitUsd) ?? ''));
  const { value: usd = null, problem } = typed.trim() === '' ? {} : readNumber(typed);
  const save = useMutation(
    trpc.batches.limit.mutationOptions({
      onSuccess(saved) {
        toast(
          saved.limitUsd === null ? `${name} has no limit` : `The limit of ${name} is ${formatUsd(saved.limitUsd)}`,
        );
        void queryClient.invalidateQueries(trpc.digest.pathFilter());
        onClose();
      },
    }),
  );
  return (
    <Dialog title="Limit" description={`The batch ${name} has used ${formatUsd(countedUsd)}.`} onClose={onClose}>
      <Form failure={save.error} onSubmit={() => !problem && !save.isPending && save.mutate({ batch: name, usd })}>
        <DialogBody>
          <Field name="usd" label="Dollars for all its runs" problem={problem} hint="Leave it empty for no limit.">
            {(control) => <Input {...control} inputMode="decimal" value={typed} onText={setTyped} />}
          </Field>
          {usd !== null && usd <= countedUsd && (
            <Notice tone="warn">That much is spent already, so no run of the batch would start another call.</Notice>
          )}
          <FormNotice />
        </DialogBody>
        <DialogFooter>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={problem !== undefined} busy={save.isPending}>
            {usd === null && !problem ? 'Set no limit' : 'Set limit'}
          </Button>
        </DialogFooter>
      </Form>
    </Dialog>
  );
}
