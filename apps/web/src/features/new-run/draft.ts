import type { ChecklistStep, Mode, SubmitRequest } from '@countersign/shared';
import { linesOf } from '../../ui/fields.tsx';
import { createStore } from '../../ui/store.ts';
import { type Edits, layerOf } from '../settings/editable.ts';

export interface Draft {
  /** Null until the user chooses, when the latest repository is offered. */
  repo: string | null;
  base: string;
  title: string;
  task: string;
  criteria: string;
  mode: Mode;
  steps: string;
  edits: Edits;
}

export const EMPTY_DRAFT: Draft = {
  repo: null,
  base: '',
  title: '',
  task: '',
  criteria: '',
  mode: 'direct',
  steps: '',
  edits: {},
};

/** Kept outside the page, so that a look at another run loses no typing. */
export const draft = createStore(EMPTY_DRAFT);

const BULLET = /^(?:[-*]|\d+[.)])\s+(?:\[[ x]\]\s+)?/;

/** A plain line starts a step, and the bullets under it are its boxes. A step with none is its own box. */
export function parseSteps(text: string): ChecklistStep[] {
  const steps: ChecklistStep[] = [];
  for (const line of linesOf(text)) {
    const isItem = /^[-*]\s/.test(line);
    const words = line.replace(BULLET, '').replace(/^#+\s+/, '');
    if (!isItem) steps.push({ title: words, items: [] });
    else if (steps.length === 0) steps.push({ title: 'Checklist', items: [words] });
    else steps.at(-1)?.items.push(words);
  }
  return steps.map(({ title, items }) => ({ title, items: items.length > 0 ? items : [title] }));
}

export function requestOf({ base, title, task, criteria, mode, steps, edits }: Draft, repo: string): SubmitRequest {
  const acceptance = linesOf(criteria).map((line) => line.replace(BULLET, ''));
  return {
    repo: repo.trim(),
    task,
    mode,
    title: title.trim() || undefined,
    base: base.trim() || undefined,
    acceptance: acceptance.length > 0 ? acceptance : undefined,
    steps: mode === 'checklist' ? parseSteps(steps) : undefined,
    settings: layerOf(edits),
  };
}
