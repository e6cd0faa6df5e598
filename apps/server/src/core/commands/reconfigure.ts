import type { RunSettings } from '@countersign/shared';
import type { Voidable } from '../model/events.ts';
import type { Configuration } from '../model/run.ts';
import { liveSteps, statusOf } from '../model/status.ts';
import { restoreUnavailableAgents } from '../policy/health.ts';
import { type Handler, isWriting, type Lookups, restart, whenEnded } from './handler.ts';

/** The results that each setting had a hand in. */
const PRODUCED_BY: Record<string, Voidable[]> = {
  setup: ['setup', 'checks'],
  copy: ['setup', 'checks'],
  env: ['setup', 'checks'],
  verify: ['checks'],
  verifyTimeout: ['checks'],
  protect: ['checks'],
  test: ['checks'],
  testFiles: ['checks'],
  'instructions.reviewer': ['reviews'],
  'review.policy': ['reviews'],
  'review.threshold': ['reviews'],
  'review.quorum': ['reviews'],
  'review.minConfidence': ['reviews'],
  'review.selection': ['reviews'],
  'review.independence': ['reviews'],
};

const DELIVERY_KEYS = ['review.approval', 'deliver', 'mergeUnattended'];

function flatten(settings: RunSettings): Map<string, string> {
  const entries = Object.entries(settings).flatMap(([key, value]): [string, unknown][] => {
    const isGroup = typeof value === 'object' && value !== null && !Array.isArray(value) && key !== 'env';
    return isGroup ? Object.entries(value).map(([inner, each]) => [`${key}.${inner}`, each]) : [[key, value]];
  });
  return new Map(entries.map(([key, value]) => [key, JSON.stringify(value)]));
}

function changes(before: RunSettings, after: RunSettings): { key: string; from: string | undefined; to: string }[] {
  const old = flatten(before);
  return [...flatten(after)]
    .filter(([key, to]) => old.get(key) !== to)
    .map(([key, to]) => ({ key, from: old.get(key), to }));
}

function configurationIn({ configuration }: Lookups): Configuration {
  if (!configuration) throw new Error('reconfigure needs the settings to have been read.');
  return configuration;
}

export const reconfigure: Handler<'reconfigure'> = {
  obstacle: whenEnded,
  describe(run, _, lookups) {
    const changed = changes(run.settings, configurationIn(lookups).settings);
    return (
      changed.map(({ key, from, to }) => (key === 'env' ? 'env changed' : `${key}: ${from} → ${to}`)).join('; ') ||
      'No run setting changed.'
    );
  },
  apply(c, _, by, lookups) {
    const configuration = configurationIn(lookups);
    const { reason } = statusOf(c.run);
    const changed = changes(c.run.settings, configuration.settings).map(({ key }) => key);
    const results = new Set(changed.flatMap((key) => PRODUCED_BY[key] ?? []));
    if (reason === 'base_failing' || reason === 'verify_error' || reason === 'checks_failing')
      results.add('verification');
    c.emit({ type: 'run_reconfigured', configuration });
    if (results.size > 0) c.emit({ type: 'results_voided', results: [...results] });
    if (reason === 'providers_unavailable') restoreUnavailableAgents(c, by);
    // A writer is left to finish: what it writes is checked and reviewed under the new settings anyway.
    if (isWriting(c.run)) return;
    const live = liveSteps(c.run);
    const redirected =
      changed.some((key) => DELIVERY_KEYS.includes(key)) &&
      live.some(({ order }) => order.kind === 'merge' || order.kind === 'forge');
    if (results.size > 0 || redirected || live.length === 0) restart(c);
  },
};
