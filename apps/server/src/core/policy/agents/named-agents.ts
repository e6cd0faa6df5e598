// What is refused, and what is warned of, when a run names its own writers or reviewers.

import { type Roster, type RunSettings, type SettingKey, settingAt } from '@countersign/shared';
import type { Recorder } from '../../decision/flow.ts';
import { refusalOfField } from '../../model/refusal.ts';
import { warnOnce } from '../notes.ts';
import { asAuthor, canBeReviewed, namesAgents, reviewerShortage } from './independence.ts';
import { inTierOrder, lastWriter } from './writers.ts';

export type AgentListKey = 'writers' | 'review.reviewers';

const BEARS_ON_REVIEWERS: SettingKey[] = ['review.reviewers', 'review.policy', 'review.quorum', 'review.independence'];

const possibleWriters = ({ writers, tier }: RunSettings, roster: Roster): string[] =>
  writers.length > 0 ? writers : inTierOrder(roster, tier);

function refuseShortage(shortage: string | null): void {
  if (shortage === null) return;
  throw refusalOfField(
    'settings.review.reviewers',
    `${shortage} Name other agents, or change review.quorum or review.independence.`,
  );
}

/** The work of the first of `writers` must be reviewable. With the tiers, that of any agent in them will do. */
export function checkChoice(settings: RunSettings, roster: Roster): void {
  const writers = possibleWriters(settings, roster);
  const [first] = writers;
  if (first === undefined || !namesAgents(settings)) return;
  if (settings.writers.length === 0 && writers.some((name) => canBeReviewed(settings, roster, name))) return;
  refuseShortage(reviewerShortage(settings, roster, asAuthor(roster, first)));
}

/** A run's new settings must also leave reviewers for what is written already, unless more writing is due. */
export function checkChangedChoice({ run, world }: Recorder, settings: RunSettings, changed: SettingKey[]): void {
  const changesReview = changed.some((key) => BEARS_ON_REVIEWERS.includes(key));
  if (changesReview || changed.includes('writers')) checkChoice(settings, world.roster);
  const author = lastWriter(run)?.order;
  if (changesReview && author && run.work.assignment === null && settings.review.reviewers.length > 0)
    refuseShortage(reviewerShortage(settings, world.roster, author));
}

/** A warning where an agent that the user would expect to write never will. */
export function passedOverWriters(settings: RunSettings, roster: Roster): string[] {
  if (!namesAgents(settings)) return [];
  const writers = possibleWriters(settings, roster);
  const first = writers.find((name) => canBeReviewed(settings, roster, name));
  if (first === undefined) return [];
  const expected = settings.writers.length > 0 ? writers : writers.slice(0, writers.indexOf(first));
  const left = expected.filter((name) => !canBeReviewed(settings, roster, name));
  if (left.length === 0) return [];
  return [
    `No writing goes to ${left.join(', ')}, since too few would be left to review it. The first writer is ${first}.`,
  ];
}

/** No fallback is recorded for an agent that has left the settings, since it has no call or outage to show for it. */
export function noteRemovedAgents(c: Recorder, key: AgentListKey): void {
  for (const name of settingAt(c.run.settings, key)) {
    const message = `${name}, which ${key} names, had left the settings and was passed over.`;
    if (!Object.hasOwn(c.world.roster.agents, name)) warnOnce(c, message);
  }
}
