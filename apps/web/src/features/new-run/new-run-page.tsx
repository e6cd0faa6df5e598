import type { RerunRequest, Run, SubmitRequest } from '@countersign/shared';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Link, useNavigate, useSearch } from '@tanstack/react-router';

import type { ReactNode } from 'react';
import { toRun } from '../../domain/run-route.ts';
import { sendAction } from '../../live/actions.ts';
import { api, trpc } from '../../live/client.ts';
import { cacheRun, useRun } from '../../live/runs.ts';
import { useHasRole } from '../../live/session.ts';
import { Button } from '../../ui/button.tsx';
import { DialogFooter } from '../../ui/dialog.tsx';
import { Form, FormNotice } from '../../ui/form.tsx';
import { Page } from '../../ui/layout.tsx';
import { Loaded, Notice } from '../../ui/states.tsx';
import { toast } from '../../ui/toasts.tsx';
import { AfterField } from './after-field.tsx';
import { BatchField } from './batch-field.tsx';
import { type Choices, changesOf, choicesFor, EMPTY_FORM, formOf, requestOf, useNewRunForm } from './form.ts';
import { OnlyOperators } from './only-operators.tsx';
import { PolicyFields } from './policy-fields.tsx';
import { RepositoryFields, TaskFields } from './task-fields.tsx';
import { usePreview } from './use-preview.ts';

export function NewRunPage(): ReactNode {
  const { rerun } = useSearch({ from: '/new' });
  const mayOperate = useHasRole('operator');
  const fromList = (
    <Link to="/new/list" className="link">
      Start runs from a list
    </Link>
  );
  return (
    <Page title="New run" aside={mayOperate && !rerun && fromList} className="max-w-3xl">
      {mayOperate && (rerun ? <Rerun key={rerun} id={rerun} /> : <RunForm />)}
      {!mayOperate && <OnlyOperators />}
    </Page>
  );
}

function Rerun({ id }: { id: string }): ReactNode {
  const query = useQuery(trpc.runs.request.queryOptions({ id }, { gcTime: 0 }));
  const runQuery = useRun(id);
  return (
    <Loaded query={query}>
      {(original) => <Loaded query={runQuery}>{(run) => <RunForm rerun={{ run, original }} />}</Loaded>}
    </Loaded>
  );
}

interface RerunOf {
  run: Run;
  original: RerunRequest;
}

function RerunNotice({ run, original }: RerunOf): ReactNode {
  const leavesOut = run.after.length > original.after.length;
  return (
    <Notice tone="neutral">
      A rerun of{' '}
      <Link {...toRun(run.id)} className="link">
        {run.title}
      </Link>
      , on a new branch{leavesOut && ' and without the rejected work'}. That run stays as it is. Whatever else its
      request held, such as a scope or an issue, is kept.
    </Notice>
  );
}

async function submit(request: SubmitRequest): Promise<Run> {
  const { alreadyInBatch, ...run } = await api.runs.submit.mutate(request);
  if (alreadyInBatch) toast('The batch has this task already, so nothing was started. This is its run.', 'warn');
  return cacheRun(run);
}

function RunForm({ rerun }: { rerun?: RerunOf }): ReactNode {
  const { form, requestId, change, discard } = useNewRunForm(
    rerun?.run.id ?? 'new',
    rerun ? formOf(rerun.original) : EMPTY_FORM,
  );
  const navigate = useNavigate();
  const known = useQuery(trpc.machine.repositories.queryOptions()).data?.repositories ?? [];
  const typedRepo = form.repo ?? known[0] ?? '';
  const repo = typedRepo.trim();
  const { base, after, edits } = choicesFor(form, repo);
  const preview = usePreview(form, repo, base, rerun?.run.id);
  const choose = (chosen: Partial<Choices>): void =>
    change({ repo: typedRepo, choices: { ...form.choices, [repo]: { base, after, edits, ...chosen } } });
  const start = useMutation({
    mutationFn: async () =>
      rerun
        ? sendAction({ seen: rerun.run, request: { action: 'rerun', ...changesOf(form, rerun.original) } })
        : submit({ ...requestOf(form, repo), requestId }),
    async onSuccess({ id }) {
      await navigate(toRun(id));
      discard();
    },
  });
  function cancel(): void {
    discard();
    void navigate(rerun ? toRun(rerun.run.id) : { to: '/' });
  }
  return (
    <Form failure={start.error} onSubmit={() => !start.isPending && start.mutate()} className="card">
      <div className="space-y-4 p-4 sm:p-5">
        {rerun && <RerunNotice {...rerun} />}
        <RepositoryFields
          repo={typedRepo}
          base={base}
          known={known}
          onRepo={rerun ? undefined : (text) => change({ repo: text })}
          onBase={(text) => choose({ base: text })}
        />
        <TaskFields form={form} preview={preview.data} change={change} />
        <AfterField repo={preview.data?.repo} after={after} onAfter={(ids) => choose({ after: ids })} />
        {!rerun && <BatchField batch={form.batch} onBatch={(batch) => change({ batch })} />}
        <PolicyFields preview={preview} mode={form.mode} edits={edits} onEdits={(typed) => choose({ edits: typed })} />
        {preview.data?.warnings.map((warning) => (
          <Notice key={warning} tone="warn">
            {warning}
          </Notice>
        ))}
        <FormNotice />
      </div>
      <DialogFooter>
        <Button onClick={cancel}>Cancel</Button>
        <Button type="submit" variant="primary" busy={start.isPending}>
          Start run
        </Button>
      </DialogFooter>
    </Form>
  );
}
