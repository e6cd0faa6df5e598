import { readCliFile, unlessHost, valueIn, valuesIn, variablesIn } from '../cli-files.ts';
import type { PaymentRules } from '../engine.ts';
import { claudeFiles } from './files.ts';

const LOGINS: Record<string, string> = {
  'claude.ai': 'the Claude subscription',
  oauth_token: "a subscription's token",
  api_key: 'the key that Claude Code has stored, billed by the token',
  api_key_helper: 'the key from apiKeyHelper, billed by the token',
  third_party: "a cloud provider's account, billed by the token",
};

const userSettings = (env: Record<string, string>): string => readCliFile(claudeFiles.folder(env), 'settings.json');

export const payment: PaymentRules = {
  keys: /^ANTHROPIC_(API_KEY|AUTH_TOKEN)$/,
  keysBeforeLogin: ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY'],
  // The CLI is asked, because on macOS its login is in the Keychain.
  async findLogin(_, ask) {
    const { succeeded, output } = await ask('auth', 'status');
    return succeeded ? (LOGINS[valueIn(output, 'authMethod') ?? ''] ?? "Claude Code's login") : null;
  },
  variablesInSettings: (env) => valuesIn(userSettings(env), 'apiKeyHelper').flatMap(variablesIn),
  gateway: (env) =>
    unlessHost('api.anthropic.com', valueIn(userSettings(env), 'ANTHROPIC_BASE_URL') ?? env.ANTHROPIC_BASE_URL),
};
