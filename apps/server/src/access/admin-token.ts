import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { Refusal } from '../core/model/refusal.ts';
import type { Home } from '../home.ts';
import { newSecret } from './secrets.ts';

/** The token named `admin`: the environment's, else the one in the home, which is made at the first start. */
export function adminToken(home: Home, env: NodeJS.ProcessEnv): string {
  if (env.COUNTERSIGN_TOKEN) return sendable(env.COUNTERSIGN_TOKEN, 'COUNTERSIGN_TOKEN');
  const kept = existsSync(home.token) ? readFileSync(home.token, 'utf8').trim() : '';
  const token = kept ? sendable(kept, home.token) : newSecret();
  if (!kept) writeFileSync(home.token, `${token}\n`, { mode: 0o600 });
  chmodSync(home.token, 0o600);
  return token;
}

function sendable(token: string, source: string): string {
  if (/^[!-~]+$/.test(token)) return token;
  throw new Refusal(
    'invalid',
    `The token in ${source} cannot be sent in a header. Use printable ASCII without spaces.`,
  );
}
