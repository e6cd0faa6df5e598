// The sign-in link holds the admin token, so it is printed unasked only to a terminal. Any other output may be a log.
import { styled, type Terminal } from './terminal.ts';

export function printSignInLink(out: Terminal, signInUrl: string): void {
  if (out.interactive) out.line('Sign in: ', styled('cyan', signInUrl));
  else out.line('To sign in, open the link that "countersign token link" prints.');
}

/** The link's part of the output under `--json`. */
export const signInField = (out: Terminal, signInUrl: string): { signInUrl?: string } =>
  out.interactive ? { signInUrl } : {};
