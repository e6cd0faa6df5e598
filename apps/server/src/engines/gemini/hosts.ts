import { readCliFile, valueIn } from '../cli-files.ts';
import { hostsOfProvider, vertexHosts } from '../vendor-hosts.ts';
import { geminiHome } from './files.ts';

export function geminiHosts(env: Record<string, string>): string[] {
  const selected = valueIn(readCliFile(geminiHome(env), 'settings.json'), 'selectedType');
  const usesVertex = selected === 'vertex-ai' || env.GOOGLE_GENAI_USE_VERTEXAI === 'true';
  return [...hostsOfProvider('google'), ...(usesVertex ? vertexHosts(env.GOOGLE_CLOUD_LOCATION) : [])];
}
