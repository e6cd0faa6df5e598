import { readCliFile, unlessHost, valueIn, valuesIn } from '../cli-files.ts';
import type { PaymentRules } from '../engine.ts';
import { codexFiles } from './files.ts';

const userSettings = (env: Record<string, string>): string => readCliFile(codexFiles.folder(env), 'config.toml');

/** What stands before the first table holds whatever the profile. */
const topOf = (toml: string): string => toml.split(/^[ \t]*\[/m, 1)[0] ?? '';

export const payment: PaymentRules = {
  keys: /^(CODEX|OPENAI|AZURE_OPENAI)_API_KEY$/,
  keysBeforeLogin: ['CODEX_API_KEY'],
  async findLogin(env, ask) {
    // A provider of the user's own has its own key.
    if ((valueIn(topOf(userSettings(env)), 'model_provider') ?? 'openai') !== 'openai') return null;
    const { succeeded, output } = await ask('login', 'status');
    if (!succeeded) return null;
    return output.includes('ChatGPT')
      ? 'the ChatGPT subscription'
      : 'the key that Codex has stored, billed by the token';
  },
  variablesInSettings: (env) => valuesIn(userSettings(env), 'env_key'),
  gateway: (env) => unlessHost('api.openai.com', valueIn(topOf(userSettings(env)), 'openai_base_url')),
};
