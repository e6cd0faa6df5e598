import clsx from 'clsx';
import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';

const VARIANTS = {
  primary: 'border-transparent bg-solid text-white enabled:hover:brightness-110',
  danger: 'border-transparent bg-danger text-white enabled:hover:brightness-110',
  plain: 'border-edge bg-card hover:bg-inset',
  ghost: 'border-transparent text-soft hover:bg-inset hover:text-ink',
};

export type ButtonVariant = keyof typeof VARIANTS;

/** Also for links that look like buttons. */
export function buttonClass(variant: ButtonVariant = 'plain', small = false, square = false): string {
  return clsx(
    'inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md border font-medium disabled:opacity-50 aria-disabled:opacity-50',
    small ? 'h-7 text-xs' : 'h-8',
    square ? 'aspect-square' : small ? 'px-2' : 'px-3',
    VARIANTS[variant],
  );
}

interface ButtonProps extends ComponentProps<'button'> {
  variant?: ButtonVariant;
  small?: boolean;
  icon?: LucideIcon;
  busy?: boolean;
}

export function Button({ variant, small, icon: Icon, busy, className, children, ...rest }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      title={rest['aria-label']}
      {...rest}
      // A disabled button would lose the focus.
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : rest.onClick}
      className={clsx(buttonClass(variant, small, !children), className)}
    >
      {busy ? <LoaderCircle className="motion-safe:animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}
