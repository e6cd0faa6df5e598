import { createStore } from 'zustand';
import { queryClient } from '../../live/client.ts';
import { sessionQuery, signIn, takeTokenFromAddress } from '../../live/session.ts';

/** Why the last try to sign in failed. */
export const signInFailure = createStore<string | null>(() => null);

export async function trySignIn(token: string): Promise<void> {
  try {
    await signIn(token);
    signInFailure.setState(null);
    await queryClient.resetQueries(sessionQuery);
  } catch (error) {
    signInFailure.setState(error instanceof Error ? error.message : String(error));
  }
}

export async function followSignInLink(): Promise<void> {
  const token = takeTokenFromAddress();
  if (token) await trySignIn(token);
}
