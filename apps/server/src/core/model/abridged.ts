// A run that waits is held without the texts of its task, which can be megabytes. Only briefs, jobs and views show them.
import type { RunRecord } from './run.ts';

/** Texts of fewer characters than this, taken together, cost less to keep than to read again. */
const SHORT_TEXTS = 4096;

/** It has the shape of the whole run, and says whether a decision would change anything. It is never stored or shown. */
export type AbridgedRun = RunRecord & { isAbridged?: true };

function lengthOfTexts({ request, criteria, follows }: RunRecord): number {
  const steps = (request.steps ?? []).flatMap(({ title, items }) => [title, ...items]);
  const earlier = [follows?.task ?? '', follows?.account ?? '', ...(follows?.files ?? [])];
  const texts = [request.task, ...criteria.map(({ text }) => text), ...steps, ...(request.outputs ?? []), ...earlier];
  return texts.reduce((sum, text) => sum + text.length, 0);
}

const emptied = (texts: string[]): string[] => texts.map(() => '');

/** The run itself, if its texts are short. */
export function abridge(run: RunRecord): AbridgedRun {
  if (lengthOfTexts(run) < SHORT_TEXTS) return run;
  const { request, criteria, follows } = run;
  // A copy, because a string that was cut from a longer one, as a title is from its task, keeps that one in memory.
  return structuredClone({
    ...run,
    isAbridged: true,
    request: {
      ...request,
      task: '',
      acceptance: request.acceptance && emptied(request.acceptance),
      outputs: request.outputs && emptied(request.outputs),
      steps: request.steps?.map(({ items }) => ({ title: '', items: emptied(items) })),
    },
    criteria: criteria.map(({ id }) => ({ id, text: '' })),
    follows: follows && { ...follows, task: '', account: null, files: null },
  });
}
