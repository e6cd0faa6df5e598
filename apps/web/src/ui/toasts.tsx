import { CircleAlert, CircleCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Mark } from './badge.tsx';
import { Button } from './button.tsx';
import { createStore, useStore } from './store.ts';

interface Toast {
  id: number;
  tone: 'good' | 'bad';
  text: string;
}

const SHOWN_MS = { good: 4000, bad: 12_000 };
const MOST_SHOWN = 3;
const toasts = createStore<Toast[]>([]);
let nextId = 0;

function dismiss(id: number): void {
  toasts.set(toasts.get().filter((shown) => shown.id !== id));
}

export function toast(text: string, tone: Toast['tone'] = 'good'): void {
  const id = nextId++;
  toasts.set([...toasts.get(), { id, tone, text }].slice(-MOST_SHOWN));
  setTimeout(() => dismiss(id), SHOWN_MS[tone]);
}

export function toastError(error: { message: string }): void {
  toast(error.message, 'bad');
}

export function Toasts(): ReactNode {
  return (
    <div role="status" className="pointer-events-none fixed inset-x-3 bottom-3 z-30 flex flex-col items-end gap-2">
      {useStore(toasts).map(({ id, tone, text }) => (
        <div
          key={id}
          className="floating pointer-events-auto flex max-w-full items-center gap-2 py-1.5 pr-1.5 pl-3 sm:max-w-md"
        >
          <Mark tone={tone} icon={tone === 'good' ? CircleCheck : CircleAlert} />
          <span className="line-clamp-4 min-w-0">{text}</span>
          <Button variant="ghost" small icon={X} aria-label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
