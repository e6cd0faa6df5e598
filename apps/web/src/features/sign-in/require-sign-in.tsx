import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useActionState, useState } from 'react';
import { useStore } from 'zustand';
import { hasStatus } from '../../live/client.ts';
import { sessionQuery } from '../../live/session.ts';
import { Button } from '../../ui/button.tsx';
import { Field, Input } from '../../ui/fields.tsx';
import { QueryFailure } from '../../ui/states.tsx';
import { signInFailure, trySignIn } from './link.ts';

/** Shows its children only to someone who is signed in. */
export function RequireSignIn({ children }: { children: ReactNode }): ReactNode {
  const query = useQuery(sessionQuery);
  const isSignedOut = hasStatus(query.error, 401);
  if (query.data && !isSignedOut) return children;
  if (!isSignedOut && !query.failureReason) return null;
  return (
    <main className="mx-auto flex min-h-dvh max-w-sm flex-col justify-center gap-5 px-4 pb-24">
      <div className="flex flex-col items-center gap-3">
        <img src="/favicon.svg" alt="" className="size-10" />
        <h1 className="font-semibold text-xl tracking-tight">Sign in to Countersign</h1>
      </div>
      {isSignedOut ? <SignInForm /> : <QueryFailure query={query} />}
    </main>
  );
}

function SignInForm(): ReactNode {
  const [text, setText] = useState('');
  const failure = useStore(signInFailure);
  // Someone may paste the whole sign-in link.
  const [, submit, pending] = useActionState(() => trySignIn(text.trim().replace(/^.*#token=/, '')), undefined);
  return (
    <form action={submit} className="card space-y-4 p-5">
      <Field
        label="Token"
        problem={failure ?? undefined}
        hint={
          <>
            Open the link that <code>countersign token link</code> prints, or paste a token from an admin.
          </>
        }
      >
        {(control) => (
          <Input
            {...control}
            type="password"
            autoComplete="current-password"
            required
            autoFocus
            value={text}
            onText={setText}
          />
        )}
      </Field>
      <Button type="submit" variant="primary" busy={pending} className="w-full">
        Sign in
      </Button>
    </form>
  );
}
