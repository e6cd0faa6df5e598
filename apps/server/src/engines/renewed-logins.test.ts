import { expect, test } from 'vitest';
import { withRenewedTokens } from './renewed-logins.ts';

const renew = (users: unknown, changed: unknown) =>
  JSON.parse(withRenewedTokens(JSON.stringify(users), JSON.stringify(changed)));

/** The logins of Claude Code, Codex and Gemini CLI, and one of an MCP server. `n` is in all that a renewal changes. */
const logins = (n: number, rest: string) => [
  { claudeAiOauth: { accessToken: `a${n}`, refreshToken: `r${n}`, expiresAt: n, scopes: [rest] } },
  {
    OPENAI_API_KEY: rest,
    tokens: { id_token: `i${n}`, access_token: `a${n}`, refresh_token: `r${n}`, account_id: rest },
    last_refresh: `t${n}`,
  },
  { access_token: `a${n}`, refresh_token: `r${n}`, expiry_date: n, token_type: rest },
  [{ serverName: 'one', tokenUrl: rest, token: { accessToken: `a${n}`, expiresAt: n } }],
];

test('new tokens are carried over, and no other change', () => {
  const changed = logins(2, 'other');
  expect(logins(1, 'mine').map((login, index) => renew(login, changed[index]))).toEqual(logins(2, 'mine'));
});

test('a login cannot be emptied, spoilt or added to', () => {
  const users = '{"access_token":"a","refresh_token":"r"}';
  const changes = ['{}', 'null', '{"access_t', '{"access_token":"","refresh_token":{}}', '{"type":"external_account"}'];
  for (const changed of changes) expect(withRenewedTokens(users, changed)).toBe(users);
});
