import type { AgentSettings } from '@countersign/shared';
import { z } from 'zod';
import { readCliFile, valueIn, valuesIn } from '../cli-files.ts';
import { readEvent } from '../stream/events.ts';
import { bedrockHosts, hostsOfProvider, hostsOfUrls, providersWithKey, vertexHosts } from '../vendor-hosts.ts';
import { piFiles } from './files.ts';

/** Where no provider is named, pi may take any for which it has a login or a key. */
export function piHosts(env: Record<string, string>, { model }: AgentSettings): string[] {
  const userFile = (name: string): string => readCliFile(piFiles.folder(env), name);
  const named = model ? /^([^/]+)\//.exec(model)?.[1] : valueIn(userFile('settings.json'), 'defaultProvider');
  const logins = Object.keys(readEvent(userFile('auth.json'), z.record(z.string(), z.unknown())) ?? {});
  const providers = named ? [named] : [...logins, ...providersWithKey(env)];
  return [
    ...providers.flatMap(hostsOfProvider),
    ...(named === 'amazon-bedrock' ? bedrockHosts(env.AWS_REGION) : []),
    ...(named === 'google-vertex' ? vertexHosts(env.GOOGLE_CLOUD_LOCATION) : []),
    ...hostsOfUrls(valuesIn(userFile('models.json'), 'baseUrl')),
  ];
}
