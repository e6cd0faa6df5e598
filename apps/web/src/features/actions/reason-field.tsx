import type { ReactNode } from 'react';
import { Field, Input } from '../../ui/fields.tsx';

export function ReasonField({ value, onText }: { value: string; onText(text: string): void }): ReactNode {
  return (
    <Field name="reason" label="Reason" optional>
      {(control) => <Input {...control} value={value} onText={onText} placeholder="For the audit log" />}
    </Field>
  );
}
