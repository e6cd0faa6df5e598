import { readCliFile, valueIn } from '../cli-files.ts';
import type { PaymentRules } from '../engine.ts';
import { geminiHome } from './files.ts';

/** The CLI signs in by the method that is selected. A stored login or a key that is not selected is never used. */
export function usesGoogleAccount(env: Record<string, string>): boolean {
  const selected = valueIn(readCliFile(geminiHome(env), 'settings.json'), 'selectedType');
  return selected ? selected === 'oauth-personal' : env.GOOGLE_GENAI_USE_GCA === 'true';
}

export const payment: PaymentRules = {
  keys: /^(GEMINI|GOOGLE)_API_KEY$/,
  keysBeforeLogin: [],
  findLogin: async (env) => (usesGoogleAccount(env) ? 'the Google account' : null),
  variablesInSettings: () => [],
  gateway: () => null,
};
