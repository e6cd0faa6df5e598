import type { AgentSettings } from '@countersign/shared';
import { valueIn, valuesIn } from '../../cli-files.ts';
import { hostsOfChoice, hostsOfProvider, hostsOfUrls } from '../../vendor-hosts.ts';
import { userSettings } from './files.ts';
import { storedLogins } from './payment.ts';

/** Its list of models and their prices. */
const CATALOGUE = ['models.opencode.ai:443', 'models.dev:443'];

export function opencodeHosts(env: Record<string, string>, agent: AgentSettings): string[] {
  const settings = userSettings(env).replace(/\{env:(\w+)\}/g, (_, name: string) => env[name] ?? '');
  const named = (agent.model ?? valueIn(settings, 'model'))?.split('/')[0];
  const logins = storedLogins(env).map(([provider]) => provider);
  const chosen = hostsOfChoice(named, logins, env);
  return [
    ...CATALOGUE,
    // With no login and no key, it takes a free model of its own.
    ...(named || chosen.length > 0 ? chosen : hostsOfProvider('opencode')),
    ...hostsOfUrls(valuesIn(settings, 'baseURL')),
  ];
}
