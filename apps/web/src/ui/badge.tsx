import clsx from 'clsx';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad';

/** The colour and icon of a status. They go together, so that colour is never the only sign. */
export interface StatusStyle {
  tone: Tone;
  icon: LucideIcon;
}

export function Badge({
  tone = 'neutral',
  icon: Icon,
  children,
}: Partial<StatusStyle> & { children: ReactNode }): ReactNode {
  return (
    <span
      data-tone={tone}
      className="inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded-full bg-tone/10 px-2 font-medium text-tone text-xs"
    >
      {Icon && <Icon className="-ml-0.5 size-3" />}
      {children}
    </span>
  );
}

/** A state's icon alone. Give it a `label` unless words beside it say the same. */
export function StatusIcon({
  tone,
  icon: Icon,
  label,
  className,
}: StatusStyle & { label?: string; className?: string }): ReactNode {
  return (
    <Icon
      data-tone={tone}
      className={clsx('text-tone', className)}
      {...(label && { role: 'img', 'aria-label': label })}
    >
      {label && <title>{label}</title>}
    </Icon>
  );
}

export function Kbd({ children }: { children: ReactNode }): ReactNode {
  return (
    <kbd className="inline-flex h-5 min-w-5 items-center justify-center rounded border bg-inset px-1 font-sans text-soft text-xs">
      {children}
    </kbd>
  );
}
