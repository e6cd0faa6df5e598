import clsx from 'clsx';
import { ChevronRight } from 'lucide-react';
import { type ComponentProps, type ReactNode, useEffect, useState } from 'react';
import { createStore } from 'zustand';

/** The name of the page on show, for the tab's title. */
export const pageName = createStore<string>(() => '');

export function usePageName(name: string): void {
  useEffect(() => pageName.setState(name), [name]);
}

interface TitledProps {
  title: string;
  aside?: ReactNode;
  className?: string;
  children: ReactNode;
}

export function Page({ title, lead, aside, className, children }: TitledProps & { lead?: string }): ReactNode {
  usePageName(title);
  return (
    <div className={clsx('mx-auto space-y-4', className)}>
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div>
          <h1 className="font-semibold text-xl tracking-tight">{title}</h1>
          {lead && <p className="text-soft">{lead}</p>}
        </div>
        {aside}
      </div>
      {children}
    </div>
  );
}

export function Panel({ title, aside, className, children }: TitledProps): ReactNode {
  return (
    <section className={clsx('card', className)}>
      <div className="flex min-h-10 flex-wrap items-center justify-between gap-x-3 gap-y-1 border-b px-4 py-1.5">
        <h2 className="min-w-0 font-semibold">{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** A small heading over one part of a card or dialog. */
export function Subsection({ title, className, children }: TitledProps): ReactNode {
  return (
    <div className={clsx('min-w-0 space-y-2', className)}>
      <h3 className="font-medium text-soft text-xs">{title}</h3>
      {children}
    </div>
  );
}

export function Stat({
  label,
  className,
  children,
}: {
  label: string;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={clsx('min-w-0', className)}>
      <dt className="text-soft text-xs">{label}</dt>
      <dd className="mt-0.5">{children}</dd>
    </div>
  );
}

/** Content that may overflow, which the keyboard can then scroll. */
export function Scroller({ label, className, ...rest }: ComponentProps<'div'> & { label: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls, and a region would be a landmark
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the focus
    <div role="group" aria-label={label} tabIndex={0} className={clsx('relative overflow-auto', className)} {...rest} />
  );
}

interface DisclosureProps {
  summary: ReactNode;
  startOpen?: boolean;
  className?: string;
  children: ReactNode;
}

/** A section that opens and closes, and renders its content only while open. `className` styles its summary. */
export function Disclosure({ summary, startOpen = false, className, children }: DisclosureProps): ReactNode {
  const [open, setOpen] = useState(startOpen);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary
        className={clsx(
          'flex list-none items-center gap-2 -outline-offset-2 [&::-webkit-details-marker]:hidden',
          className,
        )}
      >
        <ChevronRight className={clsx('text-soft', open && 'rotate-90')} />
        {summary}
      </summary>
      {open && children}
    </details>
  );
}
