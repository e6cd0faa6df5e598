// Errors stand at their field, under its label. What concerns no field on show is said in one notice.
import type { FieldProblem } from '@countersign/shared';
import { fieldLabel } from '@countersign/shared/wording';
import {
  type ComponentProps,
  createContext,
  type KeyboardEvent,
  type ReactNode,
  use,
  useEffect,
  useRef,
  useState,
} from 'react';
import { createStore, type StoreApi, useStore } from 'zustand';
import { Notice } from './states.tsx';

/** Why a form was not accepted. The server adds what it objects to in each field. */
export interface FormFailure {
  message: string;
  data?: { fields?: FieldProblem[] } | null;
}

interface FormState {
  failure: FormFailure | null;
  /** The names of the fields that are on show. */
  shown: StoreApi<string[]>;
}

const FormContext = createContext<FormState>({ failure: null, shown: createStore<string[]>(() => []) });

export const fieldProblemsOf = (failure: FormFailure | null): FieldProblem[] => failure?.data?.fields ?? [];

/** A problem with one entry of a list, such as `acceptance[2]`, belongs to the list's field. */
const concerns = ({ field }: FieldProblem, name: string): boolean => field === name || field.startsWith(`${name}[`);

function problemText({ field, problem }: FieldProblem, label: string, name?: string): string {
  const index = field === name ? undefined : /\[(\d+)\]/.exec(field)?.[1];
  return `${label}${index === undefined ? '' : `, entry ${Number(index) + 1}`}: ${problem}`;
}

interface FormProps extends Omit<ComponentProps<'form'>, 'onSubmit'> {
  failure: FormFailure | null;
  /** The failure was found while the user types, so the focus stays where it is. */
  keepsFocus?: boolean;
  onSubmit(): void;
}

function submitOnModEnter(event: KeyboardEvent<HTMLFormElement>): void {
  // React also passes on the keys of a dialog that was opened from this form.
  const isOwn = event.currentTarget.contains(event.target as Node);
  if (!isOwn || event.key !== 'Enter' || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}

export function Form({ failure, keepsFocus, onSubmit, ...rest }: FormProps): ReactNode {
  const [shown] = useState(() => createStore<string[]>(() => []));
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (failure && !keepsFocus) form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
  }, [failure, keepsFocus]);
  return (
    <FormContext value={{ failure, shown }}>
      <form
        {...rest}
        ref={form}
        // The browser's own bubbles name no field, and vanish.
        noValidate
        onKeyDownCapture={submitOnModEnter}
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      />
    </FormContext>
  );
}

/** What is wrong with the request's field `name`: the problem that the page found itself, or else the server's. */
export function useFieldProblem(name: string | undefined, label: string, own?: string): string | undefined {
  const { failure, shown } = use(FormContext);
  useEffect(() => {
    if (name === undefined) return;
    shown.setState((names) => [...names, name], true);
    return () => shown.setState((names) => names.filter((other) => other !== name), true);
  }, [name, shown]);
  if (own) return `${label}: ${own}`;
  const found = fieldProblemsOf(failure).find((problem) => name !== undefined && concerns(problem, name));
  return found && problemText(found, label, name);
}

export function ProblemText({ id, children }: { id: string; children: string | undefined }): ReactNode {
  if (!children) return null;
  return (
    <p id={id} role="alert" className="text-bad text-xs">
      {children}
    </p>
  );
}

/** All of the form's failure that no field shows. */
export function FormNotice(): ReactNode {
  const { failure, shown } = use(FormContext);
  const names = useStore(shown);
  const problems = fieldProblemsOf(failure);
  const rest = problems.filter((problem) => !names.some((name) => concerns(problem, name)));
  if (!failure || (problems.length > 0 && rest.length === 0)) return null;
  return (
    <Notice tone="bad" alert>
      {rest.map((problem) => problemText(problem, fieldLabel(problem.field))).join('\n') || failure.message}
    </Notice>
  );
}
