import type { Mode, RerunChanges, RerunRequest, SubmitRequest } from '@countersign/shared';
import { oneLine } from '@countersign/shared/wording';
import { useState } from 'react';
import { layerOf, type SettingEdits } from '../../domain/settings/editable.ts';
import { newRequestId } from '../../live/client.ts';
import { discardDraft, useDraft } from '../../ui/drafts.ts';
import { linesOf } from '../../ui/fields.tsx';

/** What is chosen for one repository, and must not pass to another. */
export interface Choices {
  base: string;
  after: string[];
  edits: SettingEdits;
}

export interface NewRunForm {
  /** Null until the user chooses, when the latest repository is offered. */
  repo: string | null;
  title: string;
  task: string;
  criteria: string;
  mode: Mode;
  batch: string;
  /** By the repository's path. */
  choices: Record<string, Choices>;
}

export const EMPTY_FORM: NewRunForm = {
  repo: null,
  title: '',
  task: '',
  criteria: '',
  mode: 'direct',
  batch: '',
  choices: {},
};

export const choicesFor = ({ choices }: Pick<NewRunForm, 'choices'>, repo: string): Choices =>
  (Object.hasOwn(choices, repo) && choices[repo]) || { base: '', after: [], edits: {} };

export function formOf({ repo, task, title, acceptance, mode, base, after }: RerunRequest): NewRunForm {
  const criteria = acceptance.map(oneLine).join('\n');
  return {
    repo,
    title: title ?? '',
    task,
    criteria,
    mode,
    batch: '',
    choices: { [repo]: { base: base ?? '', after, edits: {} } },
  };
}

/** Each rerun has a draft of its own. `requestId` lasts as long as the text, so sending that again starts one run. */
export function useNewRunForm(
  key: string,
  initial: NewRunForm,
): { form: NewRunForm; requestId: string; change(changed: Partial<NewRunForm>): void; discard(): void } {
  const [firstId] = useState(newRequestId);
  const [{ requestId, ...saved }, save] = useDraft(`new-run/${key}`, { ...initial, requestId: firstId });
  // A draft from before an upgrade may lack a field.
  const form = { ...initial, ...saved };
  return {
    form,
    requestId,
    change: (changed) => save({ ...form, ...changed, requestId: newRequestId() }),
    discard: () => discardDraft(`new-run/${key}`),
  };
}

const BULLET = /^(?:[-*]|\d+[.)])\s+(?:\[[ x]\]\s+)?/;

export const criteriaOf = ({ criteria }: NewRunForm): string[] =>
  linesOf(criteria).map((line) => line.replace(BULLET, ''));

export function requestOf(form: NewRunForm, repo: string): SubmitRequest {
  const { base, after, edits } = choicesFor(form, repo);
  return {
    repo,
    task: form.task,
    mode: form.mode,
    title: form.title.trim() || undefined,
    base: base.trim() || undefined,
    acceptance: criteriaOf(form),
    after,
    batch: form.batch.trim() || undefined,
    settings: layerOf(edits),
  };
}

/** Criteria that were not touched are not sent, so they keep their line breaks. */
export function changesOf(form: NewRunForm, original: RerunRequest): RerunChanges {
  const { repo: _, batch: __, title = '', base = '', acceptance, ...rest } = requestOf(form, original.repo);
  return { ...rest, title, base, acceptance: form.criteria === formOf(original).criteria ? undefined : acceptance };
}
