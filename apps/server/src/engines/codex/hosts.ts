import { readCliFile, valuesIn } from '../cli-files.ts';
import { hostsOfProvider, hostsOfUrls } from '../vendor-hosts.ts';
import { codexFiles } from './files.ts';

export function codexHosts(env: Record<string, string>): string[] {
  const settings = readCliFile(codexFiles.folder(env), 'config.toml');
  return [...hostsOfProvider('openai'), ...hostsOfUrls(valuesIn(settings, '(?:openai_|chatgpt_)?base_url'))];
}
