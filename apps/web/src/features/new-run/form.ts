import type { Mode, SubmitRequest } from '@countersign/shared';
import { createStore } from 'zustand';
import { layerOf, type SettingEdits } from '../../domain/settings/editable.ts';
import { linesOf } from '../../ui/fields.tsx';

export interface NewRunForm {
  /** Null until the user chooses, when the latest repository is offered. */
  repo: string | null;
  base: string;
  title: string;
  task: string;
  criteria: string;
  mode: Mode;
  edits: SettingEdits;
}

export const EMPTY_FORM: NewRunForm = {
  repo: null,
  base: '',
  title: '',
  task: '',
  criteria: '',
  mode: 'direct',
  edits: {},
};

/** Kept outside the page, so that leaving the page and coming back loses no typing. */
export const newRunForm = createStore(() => EMPTY_FORM);

const BULLET = /^(?:[-*]|\d+[.)])\s+(?:\[[ x]\]\s+)?/;

export function requestOf({ base, title, task, criteria, mode, edits }: NewRunForm, repo: string): SubmitRequest {
  const acceptance = linesOf(criteria).map((line) => line.replace(BULLET, ''));
  return {
    repo: repo.trim(),
    task,
    mode,
    title: title.trim() || undefined,
    base: base.trim() || undefined,
    acceptance: acceptance.length > 0 ? acceptance : undefined,
    settings: layerOf(edits),
  };
}
