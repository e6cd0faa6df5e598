import { z } from 'zod';
import { readCliFile, valueIn, valuesIn, variablesIn } from '../cli-files.ts';
import type { PaymentRules } from '../engine.ts';
import { readEvent } from '../stream/events.ts';
import { piFiles } from './files.ts';

const Logins = z.record(z.string(), z.object({ type: z.string() }));

const userFile = (env: Record<string, string>, name: string): string => readCliFile(piFiles.folder(env), name);

/**
 * A provider's login outranks its key. But where no provider is named, pi takes the first for which it has either, so
 * the key of another provider would be billed.
 */
export const payment: PaymentRules = {
  keys: /_API_KEY$/,
  keysBeforeLogin: [],
  async findLogin(env, _, { model }) {
    const provider = model ? /^([^/]+)\//.exec(model)?.[1] : valueIn(userFile(env, 'settings.json'), 'defaultProvider');
    const logins = Object.entries(readEvent(userFile(env, 'auth.json'), Logins) ?? {})
      .filter(([name]) => provider === undefined || name === provider)
      .map(([name, { type }]) => (type === 'oauth' ? `pi's login to ${name}` : `pi's stored key for ${name}`));
    return logins.join(' or ') || null;
  },
  variablesInSettings: (env) =>
    [...valuesIn(userFile(env, 'auth.json'), 'key'), ...valuesIn(userFile(env, 'models.json'), 'apiKey')].flatMap(
      variablesIn,
    ),
  gateway: () => null,
};
