import type { SubmitPreview } from '@countersign/shared';
import { oneLine, plural } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { RadioCards } from '../../ui/choices.tsx';
import { Field, Input, Textarea } from '../../ui/fields.tsx';
import { Notice } from '../../ui/states.tsx';
import { criteriaOf, type NewRunForm } from './form.ts';

const MODES = [
  { value: 'direct', label: 'Direct', hint: 'One agent writes it, then checks and review.' },
  { value: 'planned', label: 'Planned', hint: 'A spec and a reviewed plan, then each task, tests first.' },
  { value: 'checklist', label: 'Checklist', hint: 'The steps in your task, ticked off in order.' },
] as const;

const TASK_HINT = 'Markdown. Say what to change and why, as you would to a colleague.';
const CHECKLIST_HINT =
  'Markdown. Give each step a heading such as “### Step 1: Name”, and under it a line “- [ ] …” for each box.';

interface RepositoryFieldsProps {
  repo: string;
  base: string;
  known: string[];
  /** Absent for a rerun, which stays in its repository. */
  onRepo?(repo: string): void;
  onBase(base: string): void;
}

export function RepositoryFields({ repo, base, known, onRepo, onBase }: RepositoryFieldsProps): ReactNode {
  return (
    <div className="grid gap-4 sm:grid-cols-[minmax(0,1fr)_14rem]">
      <Field
        name="repo"
        label="Repository"
        hint="A git repository on the server. Agents work outside its checkout, on a branch."
      >
        {(control) => (
          <Input
            {...control}
            required
            list="repositories"
            spellCheck={false}
            autoCapitalize="off"
            placeholder="/path/to/project"
            value={repo}
            readOnly={!onRepo}
            onText={(text) => onRepo?.(text)}
          />
        )}
      </Field>
      <datalist id="repositories">
        {known.map((path) => (
          <option key={path} value={path} />
        ))}
      </datalist>
      <Field name="base" label="Base" optional>
        {(control) => (
          <Input
            {...control}
            spellCheck={false}
            autoCapitalize="off"
            placeholder="The current branch"
            value={base}
            onText={onBase}
          />
        )}
      </Field>
    </div>
  );
}

function ChecklistReading({ form, preview }: { form: NewRunForm; preview: SubmitPreview }): ReactNode {
  if (preview.problem) return <Notice tone="warn">{preview.problem}</Notice>;
  const own = preview.acceptance.filter((text) => !criteriaOf(form).includes(oneLine(text)));
  return (
    <Notice tone="neutral">
      The checklist has {plural(preview.steps, 'step')}.
      {own.length > 0 && (
        <>
          {' '}
          Its own criteria count too:
          <ul className="list-disc pl-5">
            {[...new Set(own)].map((text) => (
              <li key={text}>{text}</li>
            ))}
          </ul>
        </>
      )}
    </Notice>
  );
}

interface TaskFieldsProps {
  form: NewRunForm;
  preview: SubmitPreview | undefined;
  change(changed: Partial<NewRunForm>): void;
}

export function TaskFields({ form, preview, change }: TaskFieldsProps): ReactNode {
  return (
    <>
      <Field name="title" label="Title" optional>
        {(control) => (
          <Input
            {...control}
            maxLength={300}
            placeholder="The task's first line"
            value={form.title}
            onText={(title) => change({ title })}
          />
        )}
      </Field>
      <Field name="task" label="Task" hint={form.mode === 'checklist' ? CHECKLIST_HINT : TASK_HINT}>
        {(control) => (
          <Textarea {...control} rows={7} required autoFocus value={form.task} onText={(task) => change({ task })} />
        )}
      </Field>
      <Field name="acceptance" label="Acceptance criteria" optional hint="One per line. Reviewers must report on each.">
        {(control) => <Textarea {...control} value={form.criteria} onText={(criteria) => change({ criteria })} />}
      </Field>
      {form.mode === 'checklist' && form.task.trim() && preview && (preview.steps > 0 || preview.problem) && (
        <ChecklistReading form={form} preview={preview} />
      )}
      <RadioCards
        label="Mode"
        value={form.mode}
        options={MODES}
        onPick={(mode) => change({ mode })}
        className="sm:grid-cols-3"
      />
    </>
  );
}
