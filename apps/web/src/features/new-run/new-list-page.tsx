import type { ListedTask, SubmitRequest, SubmittedRun } from '@countersign/shared';
import {
  batchSubmissionSentence,
  editedTaskWarning,
  isEditedTask,
  plural,
  readNumber,
} from '@countersign/shared/wording';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Link, useNavigate } from '@tanstack/react-router';
import { type ReactNode, useMemo } from 'react';
import { layerOf } from '../../domain/settings/editable.ts';
import { api, newRequestId, trpc } from '../../live/client.ts';
import { useHasRole } from '../../live/session.ts';
import { Button } from '../../ui/button.tsx';
import { Segmented, Switch } from '../../ui/choices.tsx';
import { DialogFooter } from '../../ui/dialog.tsx';
import { Field, Input, Textarea } from '../../ui/fields.tsx';
import { Form, FormNotice } from '../../ui/form.tsx';
import { Page } from '../../ui/layout.tsx';
import { Notice } from '../../ui/states.tsx';
import { toast } from '../../ui/toasts.tsx';
import { AfterField } from './after-field.tsx';
import { BatchField } from './batch-field.tsx';
import { type Choices, choicesFor, EMPTY_FORM } from './form.ts';
import { tickedTasks } from './list-selection.ts';
import { ListTasks } from './list-tasks.tsx';
import { OnlyOperators } from './only-operators.tsx';
import { PolicyFields } from './policy-fields.tsx';
import { RepositoryFields } from './task-fields.tsx';
import { type ListForm, submitList, useListForm, useReading } from './use-list.ts';
import { usePreview } from './use-preview.ts';

const SOURCES = [
  { value: 'text', label: 'Paste' },
  { value: 'path', label: 'Path' },
] as const;

const TEXT_HINT = 'A Markdown list, a spec-kit or Kiro plan, a prd.json, a task-master file or the issues of beads.';
const PATH_HINT =
  'A file or folder in the repository, such as TODO.md, specs/003-export, backlog or .beads. It is only read.';

export function NewListPage(): ReactNode {
  const single = (
    <Link to="/new" className="link">
      Start a single run
    </Link>
  );
  return (
    <Page title="Runs from a list" aside={single} className="max-w-3xl">
      {useHasRole('operator') ? <ListRunsForm /> : <OnlyOperators />}
    </Page>
  );
}

function SourceFields({ form, change }: { form: ListForm; change(changed: Partial<ListForm>): void }): ReactNode {
  return (
    <div className="space-y-2">
      <Segmented
        label="Where the list is"
        value={form.source}
        options={SOURCES}
        onPick={(source) => change({ source })}
        className="w-fit"
      />
      {form.source === 'text' ? (
        <Field key="text" name="text" label="List" hint={TEXT_HINT}>
          {(control) => (
            <Textarea
              {...control}
              rows={8}
              autoFocus
              placeholder="- [ ] Export invoices as CSV"
              value={form.text}
              onText={(text) => change({ text })}
            />
          )}
        </Field>
      ) : (
        <Field key="path" name="path" label="Path of the list" hint={PATH_HINT}>
          {(control) => (
            <Input
              {...control}
              spellCheck={false}
              autoCapitalize="off"
              placeholder="TODO.md"
              value={form.path}
              onText={(path) => change({ path })}
            />
          )}
        </Field>
      )}
    </div>
  );
}

/** A task's request, and the run that its submission gave. */
interface Sent {
  request: SubmitRequest;
  run: SubmittedRun;
}

function reportBatch(batch: string, sent: Sent[]): void {
  const warnings = sent.flatMap(({ run, request }) => (isEditedTask(run, request) ? editedTaskWarning(run) : []));
  const runs = sent.map(({ run }) => run);
  toast(batchSubmissionSentence(batch, runs), warnings.length > 0 ? 'warn' : 'good', warnings);
}

function ListRunsForm(): ReactNode {
  const { form, change, discard } = useListForm();
  const navigate = useNavigate();
  const known = useQuery(trpc.machine.repositories.queryOptions()).data?.repositories ?? [];
  const agents = useQuery(trpc.agents.readiness.queryOptions());
  const typedRepo = form.repo ?? known[0] ?? '';
  const repo = typedRepo.trim();
  const { base, after, edits } = choicesFor(form, repo);
  const preview = usePreview(EMPTY_FORM, repo, base, undefined);
  const { list, failure, isCurrent } = useReading(form, repo);
  const choose = (chosen: Partial<Choices>): void =>
    change({ repo: typedRepo, choices: { ...form.choices, [repo]: { base, after, edits, ...chosen } } });
  const startedAs = ({ key }: ListedTask): string | undefined => form.started[`${repo} ${key}`];
  const ticked = tickedTasks(list?.tasks ?? [], form.unticked);
  const batch = form.batch.trim() || undefined;
  const limit = batch && form.batchUsd.trim() ? readNumber(form.batchUsd) : undefined;
  const due = ticked.filter((task) => !startedAs(task)).length;
  // biome-ignore lint/correctness/useExhaustiveDependencies: an id lasts until what is sent changes
  const requestId = useMemo(newRequestId, [list, form.unticked, form.choices, form.batch]);
  const leave = (): Promise<void> => navigate({ to: '/' }).then(discard);
  const start = useMutation({
    async mutationFn() {
      const started = { ...form.started };
      const sent: Sent[] = [];
      if (batch && limit?.value !== undefined) await api.batches.limit.mutate({ batch, usd: limit.value });
      await submitList(ticked, {
        common: { base: base.trim() || undefined, after, batch, settings: layerOf(edits) },
        requestId,
        startedAs,
        onStarted({ key, request }, run) {
          sent.push({ run, request });
          started[`${repo} ${key}`] = run.id;
          change({ repo: typedRepo, started: { ...started } });
        },
      });
      return sent;
    },
    async onSuccess(sent) {
      if (batch) reportBatch(batch, sent);
      else toast(`Started ${plural(ticked.length, 'run')}.`);
      await leave();
    },
  });
  const canStart = isCurrent && due > 0 && !limit?.problem && !start.isPending;
  const warnings = [
    ...(list?.warnings ?? []),
    ...(preview.data?.warnings ?? []),
    ...(agents.data?.warnings ?? []),
    ...(agents.error ? [`The agents could not be checked. ${agents.error.message}`] : []),
  ];
  return (
    <Form
      failure={failure ?? start.error}
      keepsFocus={failure !== null}
      onSubmit={() => canStart && start.mutate()}
      className="card"
    >
      <fieldset disabled={start.isPending} className="min-w-0 space-y-4 p-4 sm:p-5">
        <RepositoryFields
          repo={typedRepo}
          base={base}
          known={known}
          onRepo={(text) => change({ repo: text })}
          onBase={(text) => choose({ base: text })}
        />
        <SourceFields form={form} change={change} />
        {(form.each || list?.format === 'spec_kit' || list?.format === 'kiro') && (
          <Switch
            label="A run for each item of the plan"
            checked={form.each}
            onCheckedChange={(each) => change({ each })}
          />
        )}
        {list && (
          <ListTasks
            list={list}
            unticked={form.unticked}
            started={list.tasks.filter(startedAs).map(({ key }) => key)}
            onUnticked={(unticked) => change({ unticked })}
          />
        )}
        <AfterField repo={preview.data?.repo} after={after} onAfter={(ids) => choose({ after: ids })} />
        <div className="grid gap-4 sm:grid-cols-[minmax(0,1fr)_14rem]">
          <BatchField batch={form.batch} onBatch={(text) => change({ batch: text })} />
          {batch && (
            <Field name="usd" label="Dollars for all its runs" optional problem={limit?.problem}>
              {(control) => (
                <Input
                  {...control}
                  inputMode="decimal"
                  value={form.batchUsd}
                  onText={(batchUsd) => change({ batchUsd })}
                />
              )}
            </Field>
          )}
        </div>
        <PolicyFields preview={preview} mode="direct" edits={edits} onEdits={(typed) => choose({ edits: typed })} />
        {[...new Set(warnings)].map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
        <FormNotice />
      </fieldset>
      <DialogFooter>
        <Button disabled={start.isPending} onClick={() => void leave()}>
          Cancel
        </Button>
        <Button type="submit" variant="primary" disabled={!canStart} busy={start.isPending}>
          {due > 0 ? `Start ${plural(due, 'run')}` : 'Start runs'}
        </Button>
      </DialogFooter>
    </Form>
  );
}
