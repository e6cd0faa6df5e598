import clsx from 'clsx';
import { Switch as RadixSwitch } from 'radix-ui';
import { type ReactNode, useId } from 'react';

interface ChoiceProps<T extends string> {
  label: string;
  value: T;
  options: readonly { value: NoInfer<T>; label: string; hint?: string }[];
  onPick(value: NoInfer<T>): void;
  className?: string;
}

/** Radio buttons as cards, each with what it leads to. */
export function RadioCards<T extends string>({ label, value, options, onPick, className }: ChoiceProps<T>): ReactNode {
  const name = useId();
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1 font-medium">{label}</legend>
      <div className={clsx('grid gap-2', className)}>
        {options.map((option) => (
          <label
            key={option.value}
            className="flex cursor-pointer gap-2.5 rounded-md border border-edge p-2.5 has-checked:border-accent has-checked:bg-accent/5"
          >
            <input
              type="radio"
              name={name}
              className="mt-[3px] size-3.5 shrink-0"
              checked={option.value === value}
              onChange={() => onPick(option.value)}
            />
            <span>
              <span className="block font-medium">{option.label}</span>
              <span className="block text-soft text-xs">{option.hint}</span>
            </span>
          </label>
        ))}
      </div>
    </fieldset>
  );
}

export function Segmented<T extends string>({ label, value, options, onPick, className }: ChoiceProps<T>): ReactNode {
  return (
    <fieldset aria-label={label} className={clsx('flex h-8 shrink-0 rounded-md border bg-inset p-0.5', className)}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onPick(option.value)}
          className="rounded px-2.5 font-medium text-soft text-xs aria-pressed:bg-card aria-pressed:text-ink aria-pressed:shadow-xs"
        >
          {option.label}
        </button>
      ))}
    </fieldset>
  );
}

export function Switch({ label, ...rest }: RadixSwitch.SwitchProps & { label: string }): ReactNode {
  const id = useId();
  return (
    <div className="flex shrink-0 items-center gap-2">
      <RadixSwitch.Root
        id={id}
        {...rest}
        className="h-4.5 w-8 rounded-full bg-edge p-0.5 disabled:opacity-50 aria-checked:bg-solid"
      >
        <RadixSwitch.Thumb className="block size-3.5 rounded-full bg-white shadow-xs transition-transform data-[state=checked]:translate-x-3.5" />
      </RadixSwitch.Root>
      <label htmlFor={id}>{label}</label>
    </div>
  );
}
