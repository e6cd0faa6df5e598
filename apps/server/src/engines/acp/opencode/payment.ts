import { z } from 'zod';
import { readCliFile, valueIn } from '../../cli-files.ts';
import type { PaymentRules } from '../../engine.ts';
import { readEvent } from '../../stream/events.ts';
import { opencodeFiles, userSettings } from './files.ts';

const Logins = z.record(z.string(), z.object({ type: z.string() }));

export const storedLogins = (env: Record<string, string>): [provider: string, login: { type: string }][] =>
  Object.entries(
    readEvent(env.OPENCODE_AUTH_CONTENT ?? readCliFile(opencodeFiles.folder(env), 'auth.json'), Logins) ?? {},
  );

/** Where no model is named, opencode may take any provider for which it has a key, and that key would be billed. */
export const payment: PaymentRules = {
  keys: /_API_KEY$/,
  keysBeforeLogin: [],
  async findLogin(env, _, { model = valueIn(userSettings(env), 'model') }) {
    const provider = model?.split('/')[0];
    const logins = storedLogins(env)
      .filter(([name]) => provider === undefined || name === provider)
      .map(([name, { type }]) => `opencode's ${type === 'oauth' ? 'login to' : 'stored key for'} ${name}`);
    return logins.join(' or ') || null;
  },
  variablesInSettings: (env) => [...userSettings(env).matchAll(/\{env:(\w+)\}/g)].map(([, name = '']) => name),
  gateway: () => null,
};
