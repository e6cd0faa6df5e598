// What a CLI must reach to call a model and to renew its login, for the allow-list.

const ADDRESS_VARIABLE = /(^|_)(BASE_URL|API_BASE|ENDPOINT(_URL)?)$/;

const ANTHROPIC = ['api.anthropic.com', 'platform.claude.com', 'console.anthropic.com'];
const CHATGPT = ['chatgpt.com', 'auth.openai.com'];

/** By the names that the CLIs which serve many providers give them. */
const PROVIDERS: Record<string, string[]> = {
  anthropic: ANTHROPIC,
  openai: ['api.openai.com', ...CHATGPT],
  'openai-codex': CHATGPT,
  google: ['generativelanguage.googleapis.com', 'cloudcode-pa.googleapis.com', 'oauth2.googleapis.com'],
  cerebras: ['api.cerebras.ai'],
  deepseek: ['api.deepseek.com'],
  fireworks: ['api.fireworks.ai'],
  'github-copilot': ['*.githubcopilot.com', 'api.github.com'],
  groq: ['api.groq.com'],
  huggingface: ['router.huggingface.co'],
  'kimi-coding': ['api.kimi.com'],
  minimax: ['api.minimax.io'],
  'minimax-cn': ['api.minimaxi.com'],
  mistral: ['api.mistral.ai'],
  moonshotai: ['api.moonshot.ai'],
  'moonshotai-cn': ['api.moonshot.cn'],
  opencode: ['opencode.ai'],
  'opencode-go': ['opencode.ai'],
  openrouter: ['openrouter.ai'],
  'vercel-ai-gateway': ['ai-gateway.vercel.sh'],
  xai: ['api.x.ai'],
  zai: ['api.z.ai'],
};

/** The providers whose key is not in `<NAME>_API_KEY`. */
const KEY_VARIABLES: Record<string, string> = {
  google: 'GEMINI_API_KEY',
  'kimi-coding': 'KIMI_API_KEY',
  moonshotai: 'MOONSHOT_API_KEY',
  'vercel-ai-gateway': 'AI_GATEWAY_API_KEY',
};

const overHttps = (hosts: string[]): string[] => hosts.map((host) => `${host}:443`);

/** Empty for a provider that is not known. */
export const hostsOfProvider = (name: string): string[] =>
  Object.hasOwn(PROVIDERS, name) ? overHttps(PROVIDERS[name] ?? []) : [];

const providersWithKey = (env: Record<string, string>): string[] =>
  Object.keys(PROVIDERS).filter((name) => env[KEY_VARIABLES[name] ?? `${name.toUpperCase()}_API_KEY`]);

export const bedrockHosts = (region = 'us-east-1'): string[] =>
  overHttps(['bedrock-runtime', 'bedrock', 'sts', 'portal.sso'].map((service) => `${service}.${region}.amazonaws.com`));

export const vertexHosts = (region: string | undefined): string[] =>
  overHttps([
    'aiplatform.googleapis.com',
    'oauth2.googleapis.com',
    ...(region && region !== 'global' ? [`${region}-aiplatform.googleapis.com`] : []),
  ]);

/** For a CLI that serves many providers. Where none is named, it may take any for which it has a login or a key. */
export function hostsOfChoice(named: string | undefined, logins: string[], env: Record<string, string>): string[] {
  if (named === 'amazon-bedrock') return bedrockHosts(env.AWS_REGION);
  if (named?.startsWith('google-vertex')) return vertexHosts(env.GOOGLE_CLOUD_LOCATION);
  return (named ? [named] : [...logins, ...providersWithKey(env)]).flatMap(hostsOfProvider);
}

/** `host:port` of each that is an HTTP address. */
export function hostsOfUrls(urls: string[]): string[] {
  return urls.flatMap((text) => {
    const url = URL.parse(text);
    if (!url || !/^https?:$/.test(url.protocol) || url.hostname.includes('*')) return [];
    return `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
  });
}

/** The hosts in variables such as `ANTHROPIC_BASE_URL`. */
export const hostsInVariables = (variables: [name: string, value: string][]): string[] =>
  hostsOfUrls(variables.flatMap(([name, value]) => (ADDRESS_VARIABLE.test(name) ? value : [])));
