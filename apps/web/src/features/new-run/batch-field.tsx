import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { trpc } from '../../live/client.ts';
import { Field, Input } from '../../ui/fields.tsx';

const HINT = 'Runs under one name have one digest and send one notification. A batch takes each task once.';

export function BatchField({ batch, onBatch }: { batch: string; onBatch(batch: string): void }): ReactNode {
  const recent = useQuery(trpc.batches.list.queryOptions()).data?.batches ?? [];
  return (
    <div>
      <Field name="batch" label="Batch" optional hint={HINT}>
        {(control) => <Input {...control} list="batches" autoCapitalize="off" value={batch} onText={onBatch} />}
      </Field>
      <datalist id="batches">
        {recent.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </div>
  );
}
