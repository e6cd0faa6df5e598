import { type ErrorComponentProps, Link } from '@tanstack/react-router';
import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { buttonClass } from '../ui/button.tsx';
import { usePageName } from '../ui/layout.tsx';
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

/** Reloading also fixes the likeliest cause: an upgrade replaced the scripts that this page asks for. */
export function PageCrash({ error }: ErrorComponentProps): ReactNode {
  return (
    <Failure error={error instanceof Error ? error : { message: String(error) }} onRetry={() => location.reload()} />
  );
}
