import { useQuery } from '@tanstack/react-query';
import { type ErrorComponentProps, Link } from '@tanstack/react-router';
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { request } from '../live/http.ts';
import { buttonClass } from '../ui/button.tsx';
import { usePageName } from '../ui/layout.tsx';
import { createSavedStore } from '../ui/saved-store.ts';
import { Empty, Failure } from '../ui/states.tsx';

export function NotFound({ message = 'No page has this address.' }: { message?: string; data?: unknown }): ReactNode {
  usePageName('Not found');
  return (
    <>
      <h1 className="sr-only">Not found</h1>
      <Empty
        icon={SearchX}
        title="Nothing here"
        action={
          <Link to="/" className={buttonClass()}>
            Back to runs
          </Link>
        }
      >
        {message}
      </Empty>
    </>
  );
}

/** How Chromium and Firefox, Safari, and Vite word it. */
const MISSING_SCRIPT = /dynamically imported module|importing a module script|unable to preload/i;
const RELOAD_PAUSE_MS = 30_000;
const lastReload = createSavedStore('reloaded', 0, 'tab');

/** A browser never asks again for a script that failed to load, and an upgrade may have replaced it. */
async function reloadOnceServed(): Promise<null> {
  await request('/');
  lastReload.setState({ value: Date.now() });
  location.reload();
  return null;
}

export function PageCrash({ error }: ErrorComponentProps): ReactNode {
  const message = error instanceof Error ? error.message : String(error);
  const enabled = MISSING_SCRIPT.test(message) && Date.now() - lastReload.getState().value > RELOAD_PAUSE_MS;
  useQuery({ queryKey: ['reload'], queryFn: reloadOnceServed, enabled });
  return <Failure error={{ message }} onRetry={() => location.reload()} />;
}
