import { useMutation, useQuery } from '@tanstack/react-query';
import { Link, useNavigate } from '@tanstack/react-router';
import { type FormEvent, type ReactNode, useState } from 'react';
import { useStore } from 'zustand';
import { newRequestId, trpc } from '../../live/client.ts';
import { cacheRun } from '../../live/runs.ts';
import { Button, buttonClass } from '../../ui/button.tsx';
import { RadioCards } from '../../ui/choices.tsx';
import { DialogFooter } from '../../ui/dialog.tsx';
import { Field, Input, Textarea } from '../../ui/fields.tsx';
import { Page } from '../../ui/layout.tsx';
import { Notice } from '../../ui/states.tsx';
import { EMPTY_FORM, type NewRunForm, newRunForm, requestOf } from './form.ts';
import { PolicyFields } from './policy-fields.tsx';

const MODES = [
  { value: 'direct', label: 'Direct', hint: 'One agent writes it, then checks and review.' },
  { value: 'planned', label: 'Planned', hint: 'A spec and a reviewed plan, then each task, tests first.' },
  { value: 'checklist', label: 'Checklist', hint: 'The steps in your task, ticked off in order.' },
] as const;

const TASK_HINT = 'Markdown. Say what to change and why, as you would to a colleague.';
const CHECKLIST_HINT =
  'Markdown. Give each step a heading such as “### Step 1: Name”, and under it a line “- [ ] …” for each box.';

function change(changed: Partial<NewRunForm>): void {
  newRunForm.setState(changed);
}

export function NewRunPage(): ReactNode {
  const form = useStore(newRunForm);
  const navigate = useNavigate();
  const [requestId] = useState(newRequestId);
  const known = useQuery(trpc.machine.repositories.queryOptions()).data?.repositories ?? [];
  const repo = form.repo ?? known[0] ?? '';
  const start = useMutation(
    trpc.runs.submit.mutationOptions({
      async onSuccess(run) {
        await navigate({ to: '/runs/$id/{-$tab}', params: { id: cacheRun(run).id, tab: undefined } });
        newRunForm.setState(EMPTY_FORM);
      },
    }),
  );
  function submit(event: FormEvent): void {
    event.preventDefault();
    if (!start.isPending) start.mutate({ ...requestOf(form, repo), requestId });
  }
  return (
    <Page title="New run" className="max-w-3xl">
      <form onSubmit={submit} className="card">
        <div className="space-y-4 p-4 sm:p-5">
          <RepositoryFields repo={repo} base={form.base} known={known} />
          <TaskFields form={form} />
          <PolicyFields repo={repo} mode={form.mode} edits={form.edits} onEdits={(edits) => change({ edits })} />
          {start.error && (
            <Notice tone="bad" alert>
              {start.error.message}
            </Notice>
          )}
        </div>
        <DialogFooter>
          <Link to="/" className={buttonClass()}>
            Cancel
          </Link>
          <Button type="submit" variant="primary" busy={start.isPending}>
            Start run
          </Button>
        </DialogFooter>
      </form>
    </Page>
  );
}

function RepositoryFields({ repo, base, known }: { repo: string; base: string; known: string[] }): ReactNode {
  return (
    <div className="grid gap-4 sm:grid-cols-[minmax(0,1fr)_14rem]">
      <Field label="Repository" hint="A git repository on the server. Its checkout is never touched.">
        {(control) => (
          <Input
            {...control}
            required
            list="repositories"
            spellCheck={false}
            autoCapitalize="off"
            placeholder="/path/to/project"
            value={repo}
            onText={(text) => change({ repo: text })}
          />
        )}
      </Field>
      <datalist id="repositories">
        {known.map((path) => (
          <option key={path} value={path} />
        ))}
      </datalist>
      <Field label="Base" optional>
        {(control) => (
          <Input
            {...control}
            spellCheck={false}
            autoCapitalize="off"
            placeholder="The current branch"
            value={base}
            onText={(text) => change({ base: text })}
          />
        )}
      </Field>
    </div>
  );
}

function TaskFields({ form }: { form: NewRunForm }): ReactNode {
  return (
    <>
      <Field label="Title" optional>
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
      <Field label="Task" hint={form.mode === 'checklist' ? CHECKLIST_HINT : TASK_HINT}>
        {(control) => (
          <Textarea {...control} rows={7} required autoFocus value={form.task} onText={(task) => change({ task })} />
        )}
      </Field>
      <Field label="Acceptance criteria" optional hint="One per line. Reviewers must report on each.">
        {(control) => <Textarea {...control} value={form.criteria} onText={(criteria) => change({ criteria })} />}
      </Field>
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
