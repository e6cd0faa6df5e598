import clsx from 'clsx';
import { ChevronDown, Search } from 'lucide-react';
import { type ComponentProps, type ReactNode, useId } from 'react';
import { ProblemText, useFieldProblem } from './form.tsx';

/** What ties a control to its label, hint and error. */
export interface ControlProps {
  id: string;
  'aria-describedby': string | undefined;
  'aria-invalid': boolean;
}

interface FieldProps {
  /** The request's field that this fills, such as `settings.budget.usd`. The server's objection to it is shown here. */
  name?: string;
  label: string;
  /** What the page itself finds wrong with the value. */
  problem?: string;
  hint?: ReactNode;
  optional?: boolean;
  className?: string;
  children(control: ControlProps): ReactNode;
}

export function Field({ name, label, problem, hint, optional, className, children }: FieldProps): ReactNode {
  const id = useId();
  const error = useFieldProblem(name, label, problem);
  const describedBy = clsx(error && `${id}-problem`, hint && `${id}-hint`) || undefined;
  return (
    <div className={clsx('flex min-w-0 flex-col gap-1', className)}>
      <label htmlFor={id} className="font-medium">
        {label} {optional && <span className="font-normal text-soft">(optional)</span>}
      </label>
      {children({ id, 'aria-describedby': describedBy, 'aria-invalid': error !== undefined })}
      <ProblemText id={`${id}-problem`}>{error}</ProblemText>
      {hint && (
        <p id={`${id}-hint`} className="text-soft text-xs">
          {hint}
        </p>
      )}
    </div>
  );
}

type TextControlProps<Tag extends 'input' | 'textarea'> = ComponentProps<Tag> & { onText(text: string): void };

export function Input({ onText, className, ...rest }: TextControlProps<'input'>): ReactNode {
  return <input {...rest} className={clsx('control', className)} onChange={(event) => onText(event.target.value)} />;
}

export function SearchInput({ className, ...rest }: TextControlProps<'input'>): ReactNode {
  return (
    <div className={clsx('relative', className)}>
      <Search className="pointer-events-none absolute top-1/2 left-2.5 -translate-y-1/2 text-soft" />
      <Input type="search" aria-label={rest.placeholder} {...rest} className="pl-8" />
    </div>
  );
}

export function Textarea({ onText, className, ...rest }: TextControlProps<'textarea'>): ReactNode {
  return (
    <textarea
      rows={3}
      {...rest}
      className={clsx('control block py-1.5', className)}
      onChange={(event) => onText(event.target.value)}
    />
  );
}

interface SelectProps<T extends string> extends ComponentProps<'select'> {
  value: T;
  options: readonly (readonly [value: T, label: string])[];
  onPick(value: T): void;
}

export function Select<T extends string>({ options, onPick, className, ...rest }: SelectProps<T>): ReactNode {
  return (
    <div className={clsx('relative min-w-0', className)}>
      <select {...rest} className="control" onChange={(event) => onPick(event.target.value as T)}>
        {options.map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown className="pointer-events-none absolute top-1/2 right-2 -translate-y-1/2 text-soft" />
    </div>
  );
}

/** The lines of a text box that hold something. */
export function linesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}
