// pi and opencode keep the logins of all their providers in one `auth.json`, and an entry there can do more than log
// in: pi's can name a command, opencode's a server that supplies plugins, and each adds its provider to the allow-list.
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { readEvent } from './stream/events.ts';

const Logins = z.record(z.string(), z.unknown());
const OauthLogin = z.looseObject({ type: z.literal('oauth') });
const Renewal = z.object({ access: z.string(), refresh: z.string(), expires: z.number() });

/** Its short-lived token names the server to call. Its lasting one never changes, so no login is lost. */
const NOT_RENEWED = 'github-copilot';

/** The user's `auth.json`, with the new tokens that `changed` has for its OAuth logins, and with no other change. */
export function withRenewedTokens(users: string, changed: string): string {
  const [before, after] = [readEvent(users, Logins), readEvent(changed, Logins)];
  if (!before || !after) return users;
  const renewed = Object.fromEntries(
    Object.entries(before).map(([provider, entry]) => {
      const login = provider === NOT_RENEWED ? undefined : OauthLogin.safeParse(entry).data;
      return [provider, login ? { ...login, ...Renewal.safeParse(after[provider]).data } : entry];
    }),
  );
  return isDeepStrictEqual(renewed, before) ? users : JSON.stringify(renewed, null, 2);
}
