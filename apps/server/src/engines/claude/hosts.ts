import { readCliFile, valueIn, valuesIn } from '../cli-files.ts';
import { bedrockHosts, hostsOfProvider, hostsOfUrls, vertexHosts } from '../vendor-hosts.ts';
import { claudeFiles } from './files.ts';

export function claudeHosts(env: Record<string, string>): string[] {
  const settings = readCliFile(claudeFiles.folder(env), 'settings.json');
  const variable = (name: string): string | undefined => valueIn(settings, name) ?? env[name];
  const foundry = variable('ANTHROPIC_FOUNDRY_RESOURCE');
  return [
    ...hostsOfProvider('anthropic'),
    ...hostsOfUrls(valuesIn(settings, 'ANTHROPIC_\\w*BASE_URL')),
    ...(variable('CLAUDE_CODE_USE_BEDROCK') ? bedrockHosts(variable('AWS_REGION')) : []),
    ...(variable('CLAUDE_CODE_USE_VERTEX') ? vertexHosts(variable('CLOUD_ML_REGION') ?? 'us-east5') : []),
    ...(foundry ? hostsOfUrls([`https://${foundry}.services.ai.azure.com`]) : []),
  ];
}
