import type { ReactNode } from 'react';
import { Field, Input } from '../../ui/fields.tsx';

interface ReasonFieldProps {
  value: string;
  onText(text: string): void;
  required?: boolean;
}

export function ReasonField({ value, onText, required }: ReasonFieldProps): ReactNode {
  return (
    <Field name="reason" label="Reason" optional={!required}>
      {(control) => (
        <Input {...control} required={required} value={value} onText={onText} placeholder="For the audit log" />
      )}
    </Field>
  );
}
