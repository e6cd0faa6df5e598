import type { QueuePlace } from '../views/merge-queue.ts';
import type { Check } from '../views/steps.ts';
import { plural } from './format.ts';

export const QUEUE_STATUS_LABELS: Record<QueuePlace['status'], string> = {
  landing: 'Landing',
  checking: 'Checking',
  resolving: 'Resolving',
  waiting: 'Waiting',
};

/** Follows "merged with main", for a check that judged a whole group. */
export const andItsGroup = ({ group }: Pick<Check, 'group'>): string =>
  group ? ` and ${plural(group.size - 1, 'other run')}` : '';
