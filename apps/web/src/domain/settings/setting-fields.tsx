import type { RunSettings } from '@countersign/shared';
import { fieldLabel } from '@countersign/shared/wording';
import clsx from 'clsx';
import type { ReactNode } from 'react';
import { type ControlProps, Field, Input, Select, Textarea } from '../../ui/fields.tsx';
import { AgentList } from './agent-list.tsx';
import { type EditableSetting, numberIn, type SettingEdits, textOf } from './editable.ts';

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
        <Field
          key={field.key}
          name={`settings.${field.key}`}
          label={fieldLabel(field.key)}
          hint={field.hint}
          problem={numberIn(field, edits[field.key] ?? '')?.problem}
        >
          {(control) => (
            <Control
              {...control}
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
}: ControlProps & {
  field: EditableSetting;
  value: string;
  onText(text: string): void;
}): ReactNode {
  switch (field.kind) {
    case 'choice':
    case 'flag': {
      const { onText, ...rest } = control;
      return <Select {...rest} options={Object.entries(field.options)} onPick={onText} />;
    }
    case 'agents':
      return <AgentList {...control} label={fieldLabel(field.key)} />;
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
    case 'command':
      return <Input {...control} spellCheck={false} placeholder="None" className="font-mono text-xs" />;
    case 'text':
      return <Input {...control} spellCheck={false} placeholder="None" />;
    case 'count':
      return <Input {...control} inputMode="numeric" required />;
    case 'countLimit':
      return <Input {...control} inputMode="numeric" placeholder="No limit" />;
    case 'dollars':
      return <Input {...control} inputMode="decimal" placeholder="No limit" />;
    case 'duration':
      return <Input {...control} placeholder="No limit, or such as 1h30m" />;
  }
}
