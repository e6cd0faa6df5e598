import { type SettingKey, settingAt } from '@countersign/shared';
import type { Recorder } from '../decision/flow.ts';
import type { Voidable } from '../model/events.ts';
import { branchName } from '../model/naming.ts';
import type { Configuration } from '../model/run.ts';
import { liveSteps, statusOf } from '../model/status.ts';
import { restoreUnavailableAgents } from '../policy/agents/health.ts';
import { checkChangedChoice } from '../policy/agents/named-agents.ts';
import { lookAtBaseAgain } from '../policy/base.ts';
import { affectedBy, changedSettings } from '../policy/run-settings.ts';
import { type Handler, isWriting, type Lookups, obstacleIfEnded, restart } from './handler.ts';

function configurationIn({ configuration }: Lookups): Configuration {
  if (!configuration) throw new Error('reconfigure needs the settings to have been read.');
  return configuration;
}

/** The branch takes a new prefix unless a step is using its name, or the forge knows it. Returns whether it did. */
function renameBranch(c: Recorder, prefix: string): boolean {
  const { run } = c;
  if (prefix === run.settings.branchPrefix) return false;
  const isPublished = run.forge.published !== null || run.forge.pushed !== null || run.forge.pullRequest !== null;
  if (isPublished || liveSteps(run).length > 0) {
    const why = isPublished ? 'it has been pushed' : 'a step was at work on it';
    c.emit({ type: 'warning_noted', message: `The branch keeps the name ${run.branch}, as ${why}.` });
    return false;
  }
  c.emit({ type: 'branch_renamed', branch: branchName(prefix, run.title, run.id) });
  return true;
}

export const reconfigure: Handler<'reconfigure'> = {
  reliesOn: ['settings'],
  obstacle: obstacleIfEnded,
  describe(run, _, lookups) {
    const versions = [run.settings, configurationIn(lookups).settings] as const;
    const change = (key: SettingKey): string =>
      key === 'env'
        ? 'env changed'
        : `${key}: ${versions.map((each) => JSON.stringify(settingAt(each, key))).join(' → ')}`;
    return (
      changedSettings(...versions)
        .map(change)
        .join('; ') || 'No run setting changed.'
    );
  },
  apply(c, _, by, lookups) {
    const configuration = configurationIn(lookups);
    const { reason } = statusOf(c.run);
    const changed = changedSettings(c.run.settings, configuration.settings);
    checkChangedChoice(c, configuration.settings, changed);
    const affected = affectedBy(changed);
    // Turning the probes off does not make what they have found untrue.
    const keepsProof = configuration.settings.proof === 'off' && c.run.checks.proof?.head === c.run.head;
    const results: Voidable[] = affected
      .filter((each) => each !== 'delivery')
      .filter((each) => each !== 'proof' || !keepsProof);
    if (affected.includes('reviews')) results.push('rulings');
    if (reason === 'base_failing' || reason === 'verify_error' || reason === 'checks_failing')
      results.push('verification');
    lookAtBaseAgain(c);
    // Preparing again is the step that renames it in git.
    if (renameBranch(c, configuration.settings.branchPrefix)) results.push('setup');
    c.emit({ type: 'run_reconfigured', configuration });
    if (results.length > 0) c.emit({ type: 'results_voided', results });
    if (reason === 'providers_unavailable') restoreUnavailableAgents(c, by);
    // A writer is left to finish: what it writes is checked and reviewed under the new settings anyway.
    if (isWriting(c.run)) return;
    const live = liveSteps(c.run);
    const redirected =
      affected.includes('delivery') &&
      live.some(({ order }) => ['combine', 'pre_push', 'push', 'forge'].includes(order.kind));
    if (results.length > 0 || redirected || live.length === 0) restart(c);
  },
};
