import type { AccessRole } from '@countersign/shared';
import { queryOptions, useQuery } from '@tanstack/react-query';
import { setDraftOwner } from '../ui/drafts.ts';
import { forgetSaved } from '../ui/saved-store.ts';
import { api, trpc } from './client.ts';
import { request, requireSuccess, savedSession } from './http.ts';
import { withRetries } from './retry.ts';

const RANK: Record<AccessRole, number> = { worker: -1, mcp: -1, viewer: 0, operator: 1, admin: 2 };

/** All else that is saved may hold what someone typed or saw, and goes when they sign out. */
const KEPT_AT_SIGN_OUT = ['theme', 'diff-layout', 'notifications'];

export const sessionQuery = queryOptions({
  queryKey: trpc.session.me.queryKey(),
  async queryFn() {
    const me = await api.session.me.query();
    setDraftOwner(me.name);
    return me;
  },
  staleTime: Number.POSITIVE_INFINITY,
});

/** Trades a token for a session, so that the browser never keeps the token itself. */
export async function signIn(token: string): Promise<void> {
  const response = await withRetries(() =>
    request('/session', {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ token }),
    }),
  );
  if (response.status === 401) throw new Error('That token is not valid on this server.');
  await requireSuccess(response);
  savedSession.setState({ value: (await response.json()).session });
}

export async function signOut(): Promise<void> {
  await requireSuccess(await request('/session', { method: 'DELETE' }));
  for (const reach of ['browser', 'tab'] as const) forgetSaved(reach, KEPT_AT_SIGN_OUT);
  // A fresh page holds nothing that the last user saw.
  location.assign('/');
}

/** Tabs share one session. When another signs in or out, this one starts afresh with what that has saved. */
export function followOtherTabs(): void {
  addEventListener('storage', ({ key, newValue }) => {
    if (key !== 'countersign.session') return;
    if (newValue === null) forgetSaved('tab', KEPT_AT_SIGN_OUT);
    location.reload();
  });
}

/** Takes the token of a sign-in link out of the address bar and the history. */
export function takeTokenFromAddress(): string | null {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!token) return null;
  history.replaceState(history.state, '', location.pathname + location.search);
  return new URLSearchParams(`token=${token.replaceAll('+', '%2B')}`).get('token');
}

/** Whether the signed-in user has this role or a higher one. */
export function useHasRole(role: AccessRole): boolean {
  const { data } = useQuery(sessionQuery);
  return data !== undefined && RANK[data.role] >= RANK[role];
}
