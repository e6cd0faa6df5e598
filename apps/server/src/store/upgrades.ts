// Brings a stored event to today's form as it is read. Stored rows are never rewritten.
import type { RunSettingsLayer } from '@countersign/shared';
import { withFrozenSettings } from '../core/policy/run-settings.ts';

type Payload = Record<string, unknown>;
type Upgrade = Record<string, (payload: Payload) => Payload>;

const changing =
  (field: string, change: (value: Payload, payload: Payload) => Payload) =>
  (payload: Payload): Payload => {
    const value = payload[field] as Payload;
    return { ...payload, [field]: { ...value, ...change(value, payload) } };
  };

const adding =
  (fields: Payload) =>
  (payload: Payload): Payload => ({ ...fields, ...payload });

const NO_PLACE = { lens: null, round: null, task: null };

/** Entry n turns the payloads of version n + 1 into the next version, by event type. Append only. */
const UPGRADES: Upgrade[] = [
  {
    run_submitted: changing('submission', ({ repo }) => ({ repoId: repo })),
    step_opened: changing('order', ({ kind }, { id }) =>
      kind === 'agent' ? { seat: Number(/\/(?:seat|judge)\.(\d+)\//.exec(String(id))?.[1] ?? 1) } : {},
    ),
    review_given: changing('review', () => ({ voided: false })),
    review_decision: adding({ standsInFor: null }),
    fallback: adding(NO_PLACE),
    fallback_unavailable: adding(NO_PLACE),
    escalation: adding({ ...NO_PLACE, fromAgent: null, toAgent: null }),
    escalation_unavailable: adding({ ...NO_PLACE, fromAgent: null, toAgent: null }),
  },
];

export const PAYLOAD_VERSION = UPGRADES.length + 1;

const completeSettings = ({ settings }: Payload): Payload => ({
  settings: withFrozenSettings(settings as RunSettingsLayer),
});

/** It follows the upgrades at every version, so that a new setting needs no upgrade of its own. */
const ADD_NEW_SETTINGS: Upgrade = {
  run_submitted: changing('submission', (submission) => ({
    ...completeSettings(submission),
    ...(!Object.hasOwn(submission.settings as RunSettingsLayer, 'proof') && { predatesFlags: true }),
  })),
  run_reconfigured: changing('configuration', completeSettings),
};

export function upgradePayload(type: string, version: number, stored: Payload): Payload {
  if (version > PAYLOAD_VERSION)
    throw new Error(`A stored "${type}" event was written by a newer version of Countersign.`);
  return [...UPGRADES.slice(version - 1), ADD_NEW_SETTINGS].reduce(
    (payload, upgrade) => upgrade[type]?.(payload) ?? payload,
    stored,
  );
}
