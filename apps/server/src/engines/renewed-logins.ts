// What is carried over of a confined process's change to a login. Such a file can do more than log in: it can name an
// account, a key, a command, or the server that tokens are sent to or that supplies plugins.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';

const Logins = z.record(z.string(), z.unknown());
const OauthLogin = z.looseObject({ type: z.literal('oauth') });
const Tokens = z.object({ access: z.string(), refresh: z.string(), expires: z.number() });

/** Its short-lived token names the server to call. Its lasting one never changes, so no login is lost. */
const NOT_RENEWED = 'github-copilot';

/** The fields of an OAuth login that a renewal changes. */
const RENEWED = /^((access|refresh|id)_?token|\w*expir\w*|last_refresh|updatedAt)$/i;
const Token = z.union([z.string().min(1), z.number()]);

const hasFields = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Null for a file that is half written, or no JSON. */
function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

function renewedFields(before: unknown, after: unknown): unknown {
  if (!hasFields(before) || !hasFields(after)) return before;
  if (Array.isArray(before)) return before.map((entry, index) => renewedFields(entry, after[index]));
  const fields = Object.entries(before).map(([name, value]) => {
    const isRenewed = RENEWED.test(name) && !hasFields(value) && Token.safeParse(after[name]).success;
    return [name, isRenewed ? after[name] : renewedFields(value, after[name])];
  });
  return Object.fromEntries(fields);
}

/** The user's file of JSON, with new values for the tokens that it has, and for their times. */
export function withRenewedTokens(users: string, changed: string): string {
  const [before, after] = [parsed(users), parsed(changed)];
  const renewed = renewedFields(before, after);
  return isDeepStrictEqual(renewed, before) ? users : JSON.stringify(renewed, null, 2);
}

/** The same for the `auth.json` in which pi and opencode keep the logins of all their providers. */
export function withRenewedProviders(users: string, changed: string): string {
  const [before, after] = [users, changed].map((text) => Logins.safeParse(parsed(text)).data);
  if (!before || !after) return users;
  const renewed = Object.fromEntries(
    Object.entries(before).map(([provider, entry]) => {
      const login = provider === NOT_RENEWED ? undefined : OauthLogin.safeParse(entry).data;
      return [provider, login ? { ...login, ...Tokens.safeParse(after[provider]).data } : entry];
    }),
  );
  return isDeepStrictEqual(renewed, before) ? users : JSON.stringify(renewed, null, 2);
}
