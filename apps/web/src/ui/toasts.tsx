import { CircleAlert, CircleCheck, TriangleAlert, X } from 'lucide-react';
import type { CSSProperties, ReactNode } from 'react';
import { toast as sonner, Toaster } from 'sonner';
import { StatusIcon } from './badge.tsx';
import { Button } from './button.tsx';

const SHOWN_MS = { good: 4000, warn: 12_000, bad: 12_000 };
const ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };
const MS_PER_DETAIL = 2000;
const MARGIN_PX = 12;
/** Sonner's defaults are a font of its own, and a place above open dialogs, whose buttons a toast could cover. */
const TOASTER_STYLE: CSSProperties = { fontFamily: 'inherit', zIndex: 30 };

export function toast(text: string, tone: keyof typeof SHOWN_MS = 'good', details: string[] = []): void {
  sonner.custom(
    (id) => (
      <div className="floating flex items-center gap-2 py-1.5 pr-1.5 pl-3 max-md:rounded-none max-md:border-x-0 max-md:border-b-0 max-md:bg-inset max-md:shadow-none">
        <StatusIcon tone={tone} icon={ICONS[tone]} />
        <div className="min-w-0 grow">
          <span className="line-clamp-4">{text}</span>
          {details.map((detail) => (
            <p key={detail} className="mt-0.5 text-soft text-xs">
              {detail}
            </p>
          ))}
        </div>
        <Button variant="ghost" small icon={X} aria-label="Dismiss" onClick={() => sonner.dismiss(id)} />
      </div>
    ),
    { duration: SHOWN_MS[tone] + details.length * MS_PER_DETAIL, className: 'w-full rounded-lg' },
  );
}

export function toastError(error: { message: string }): void {
  toast(error.message, 'bad');
}

/** On a narrow screen they take up room where this stands: see `styles.css`. */
export function Toasts(): ReactNode {
  return <Toaster expand gap={8} offset={MARGIN_PX} style={TOASTER_STYLE} />;
}
