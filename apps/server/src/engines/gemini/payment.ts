import { readCliFile, valueIn } from '../cli-files.ts';
import type { PaymentRules } from '../engine.ts';
import { geminiHome } from './files.ts';

export const payment: PaymentRules = {
  keys: /^(GEMINI|GOOGLE)_API_KEY$/,
  keysBeforeLogin: [],
  // The CLI signs in by the method that is selected. A stored login that is not selected is never used.
  async findLogin(env) {
    const selected = valueIn(readCliFile(geminiHome(env), 'settings.json'), 'selectedType');
    const usesAccount = selected ? selected === 'oauth-personal' : env.GOOGLE_GENAI_USE_GCA === 'true';
    return usesAccount ? 'the Google account' : null;
  },
  variablesInSettings: () => [],
  gateway: () => null,
};
