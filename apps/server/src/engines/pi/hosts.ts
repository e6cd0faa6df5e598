import type { AgentSettings } from '@countersign/shared';
import { z } from 'zod';
import { readCliFile, valueIn, valuesIn } from '../cli-files.ts';
import { readEvent } from '../stream/events.ts';
import { hostsOfChoice, hostsOfUrls } from '../vendor-hosts.ts';
import { piFiles } from './files.ts';

export function piHosts(env: Record<string, string>, { model }: AgentSettings): string[] {
  const userFile = (name: string): string => readCliFile(piFiles.folder(env), name);
  const named = model ? /^([^/]+)\//.exec(model)?.[1] : valueIn(userFile('settings.json'), 'defaultProvider');
  const logins = Object.keys(readEvent(userFile('auth.json'), z.record(z.string(), z.unknown())) ?? {});
  return [...hostsOfChoice(named, logins, env), ...hostsOfUrls(valuesIn(userFile('models.json'), 'baseUrl'))];
}
