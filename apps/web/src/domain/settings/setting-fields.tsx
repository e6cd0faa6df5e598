import type { RunSettings } from '@countersign/shared';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { Field, Input, Select, Textarea } from '../../ui/fields.tsx';
import { type EditableSetting, type SettingEdits, textOf } from './editable.ts';

interface SettingFieldsProps {
  fields: EditableSetting[];
  /** What each field shows until it is edited. */
  settings: RunSettings;
  edits: SettingEdits;
  onEdits(edits: SettingEdits): void;
  className?: string;
}

export function SettingFields({ fields, settings, edits, onEdits, className }: SettingFieldsProps): ReactNode {
  return (
    <div className={clsx('grid gap-3', className)}>
      {fields.map((field) => (
        <Field key={field.key} label={field.label}>
          {({ id }) => (
            <Control
              id={id}
              field={field}
              value={edits[field.key] ?? textOf(settings, field.key)}
              onText={(text) => onEdits({ ...edits, [field.key]: text })}
            />
          )}
        </Field>
      ))}
    </div>
  );
}

function Control({
  field,
  ...control
}: {
  id: string;
  field: EditableSetting;
  value: string;
  onText(text: string): void;
}): ReactNode {
  switch (field.kind) {
    case 'choice':
    case 'flag':
      return (
        <Select id={control.id} value={control.value} options={Object.entries(field.options)} onPick={control.onText} />
      );
    case 'commands':
      return (
        <Textarea
          {...control}
          rows={2}
          spellCheck={false}
          placeholder="None. Write one command per line."
          className="font-mono text-xs"
        />
      );
    case 'count':
      return <Input {...control} type="number" min={1} required />;
    case 'amount':
      return <Input {...control} type="number" min={0} step="any" placeholder="No limit" />;
    case 'duration':
      return <Input {...control} placeholder="No limit, or such as 1h30m" />;
  }
}
