import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Agent, EngineName } from '@countersign/shared';
import { commandOf, KNOWN_CLIS } from '../../apps/server/src/engines/registry.ts';
import { writeFiles } from '../support/repository.ts';

/** Every engine that has a CLI, so that a new one fails here until it is pinned and set up. */
export const CLIS = KNOWN_CLIS.map(({ engine }) => engine);
export type Cli = EngineName;

export const KEY = 'made-up-key';

interface Setup {
  model: string;
  env: Record<string, string>;
  /** Under HOME. */
  files: Record<string, string>;
}

// None of these caps a CLI's retries: that is the engines' work.
const SETUPS: Partial<Record<Cli, (url: string) => Setup>> = {
  claude: (url) => ({
    model: 'sonnet',
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    files: {},
  }),
  codex: (url) => ({
    model: 'gpt-5.5',
    env: { CODEX_API_KEY: KEY },
    files: {
      '.codex/config.toml': `openai_base_url = "${url}/v1"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
`,
    },
  }),
  gemini: (url) => ({
    model: 'gemini-2.5-pro',
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url },
    files: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      }),
    },
  }),
  pi: (url) => ({
    model: 'anthropic/claude-sonnet-4-5',
    env: { ANTHROPIC_API_KEY: KEY, PI_OFFLINE: '1', PI_TELEMETRY: '0' },
    files: { '.pi/agent/models.json': JSON.stringify({ providers: { anthropic: { baseUrl: url } } }) },
  }),
  acp: (url) => ({
    model: 'anthropic/claude-sonnet-4-5',
    // It asks npm for its plugin package as it starts, and puts up with the model server's 404.
    env: { ANTHROPIC_API_KEY: KEY, OPENCODE_DISABLE_MODELS_FETCH: '1', npm_config_registry: `${url}/npm/` },
    files: {
      '.config/opencode/opencode.json': JSON.stringify({
        model: 'anthropic/claude-sonnet-4-5',
        enabled_providers: ['anthropic'],
        provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
      }),
    },
  }),
};

/** Points a pinned CLI at the model server, with a made-up key and its settings in a HOME of the test's. */
export function pinnedAgent(cli: Cli, home: string, url: string): Agent {
  const executable = resolve('test/agents/node_modules/.bin', commandOf({ engine: cli })[0]);
  if (!existsSync(executable)) throw new Error(`${cli} is not installed. Run: npm ci --prefix test/agents`);
  const { model, env, files } = SETUPS[cli](url);
  writeFiles(home, files);
  const command = cli === 'acp' ? [executable, 'acp'] : [executable];
  return { name: cli, engine: cli, family: cli, account: cli, command, model, env };
}
