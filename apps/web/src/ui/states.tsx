import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { StatusIcon } from './badge.tsx';
import { Button } from './button.tsx';

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="flex flex-col items-center px-6 py-12 text-center">
      <span className="mb-3 rounded-lg border bg-inset p-2.5 text-soft">
        <Icon className="size-4.5" />
      </span>
      <p className="font-medium text-base">{title}</p>
      <p className="mt-0.5 max-w-full text-soft sm:max-w-md">{children}</p>
      {action && <div className="mt-4">{action}</div>}
    </div>
  );
}

/** Without `onRetry`, it says that the page is trying again by itself. */
export function Failure({ error, onRetry }: { error: { message: string }; onRetry?(): void }): ReactNode {
  return (
    <div role="alert">
      <Empty
        icon={CircleAlert}
        title="This could not be loaded"
        action={
          onRetry ? <Button onClick={onRetry}>Try again</Button> : <span className="text-soft">Trying again…</span>
        }
      >
        {error.message}
      </Empty>
    </div>
  );
}

/** Why a query's last try failed, if it did. */
export function QueryFailure({ query }: { query: UseQueryResult<unknown, { message: string }> }): ReactNode {
  const { failureReason, fetchStatus, refetch } = query;
  return failureReason && <Failure error={failureReason} onRetry={fetchStatus === 'idle' ? refetch : undefined} />;
}

export function Skeleton(): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="space-y-3 p-4 motion-safe:animate-pulse">
      <div className="h-4 w-1/3 rounded bg-line" />
      <div className="h-4 w-4/5 rounded bg-line/60" />
      <div className="h-4 w-3/5 rounded bg-line/60" />
    </div>
  );
}

interface LoadedProps<T> {
  query: UseQueryResult<T, { message: string }>;
  children(data: T): ReactNode;
}

/** A query's data, or its loading or error state. If a refresh fails, the earlier data stays. */
export function Loaded<T>({ query, children }: LoadedProps<T>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.failureReason ? <QueryFailure query={query} /> : <Skeleton />;
}

const NOTICE_ICONS = { neutral: Info, warn: TriangleAlert, bad: CircleAlert };

interface NoticeProps {
  tone: keyof typeof NOTICE_ICONS;
  /** It has just happened, so a screen reader should say it. */
  alert?: boolean;
  children: ReactNode;
}

export function Notice({ tone, alert, children }: NoticeProps): ReactNode {
  return (
    <div
      data-tone={tone}
      role={alert ? 'alert' : undefined}
      className="flex gap-2 rounded-md border border-tone/25 bg-tone/6 px-3 py-2"
    >
      <StatusIcon tone={tone} icon={NOTICE_ICONS[tone]} className="mt-[3px]" />
      <div className="min-w-0 whitespace-pre-line">{children}</div>
    </div>
  );
}
