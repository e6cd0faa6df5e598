import type { Mode, SubmitRequest } from '@countersign/shared';
import { createStore } from 'zustand';
import { type Edits, layerOf } from '../../domain/settings/editable.ts';
import { linesOf } from '../../ui/fields.tsx';

export interface Draft {
  /** Null until the user chooses, when the latest repository is offered. */
  repo: string | null;
  base: string;
  title: string;
  task: string;
  criteria: string;
  mode: Mode;
  edits: Edits;
}

export const EMPTY_DRAFT: Draft = {
  repo: null,
  base: '',
  title: '',
  task: '',
  criteria: '',
  mode: 'direct',
  edits: {},
};

/** Kept outside the page, so that a look at another run loses no typing. */
export const draft = createStore(() => EMPTY_DRAFT);

const BULLET = /^(?:[-*]|\d+[.)])\s+(?:\[[ x]\]\s+)?/;

export function requestOf({ base, title, task, criteria, mode, edits }: Draft, repo: string): SubmitRequest {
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
