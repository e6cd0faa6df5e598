import { applyLayer, type Roster, type RunSettings, type RunSettingsLayer } from '@countersign/shared';
import { Refusal } from '../core/model/refusal.ts';
import type { Configuration } from '../core/model/run.ts';
import { REPOSITORY_FILE } from './files.ts';
import { dotted, listMessages } from './problems.ts';
import { unknownAgents } from './roster.ts';

/**
 * Refuses a name in `writers` or `review.reviewers` that is no agent's. A list that a run had `before` may stay as it
 * is, so that an agent's removal does not stand in the way of an unrelated change.
 */
export function checkAgentNames(
  { settings, layers }: Pick<Configuration, 'settings' | 'layers'>,
  { agents }: Roster,
  before?: RunSettings,
): void {
  const ifNew = (names: string[], old: string[] = []): string[] => (names.join() === old.join() ? [] : names);
  const lists = {
    writers: ifNew(settings.writers, before?.writers),
    review: { reviewers: ifNew(settings.review.reviewers, before?.review.reviewers) },
  };
  const asked = layers.reduce<RunSettingsLayer>(applyLayer, {});
  const fields = unknownAgents(lists, Object.keys(agents)).map(({ path, message }) => {
    const key = dotted(path.slice(0, -1));
    // The lists in config.yaml were checked when it was read.
    const isAsked = (key === 'writers' ? asked.writers : asked.review?.reviewers) !== undefined;
    const full = isAsked ? message : `${message} The repository's ${REPOSITORY_FILE} names it.`;
    return { field: `settings.${key}`, problem: full.replace(`${key}: `, ''), full };
  });
  if (fields.length === 0) return;
  throw new Refusal(
    'invalid',
    listMessages(fields, ({ full }) => full),
    fields.map(({ field, problem }) => ({ field, problem })),
  );
}
