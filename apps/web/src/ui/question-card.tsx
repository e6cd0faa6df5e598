import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

interface QuestionCardProps {
  label: string;
  icon: LucideIcon;
  title: string;
  lead: ReactNode;
  children: ReactNode;
}

/** A card that stands out, since nothing goes on until someone answers it. */
export function QuestionCard({ label, icon: Icon, title, lead, children }: QuestionCardProps): ReactNode {
  return (
    <section aria-label={label} className="card overflow-clip border-warn/40">
      <div className="flex gap-2.5 border-b bg-warn/6 px-4 py-3">
        <Icon className="mt-0.5 size-4.5 text-warn" />
        <div className="min-w-0">
          <h2 className="font-semibold text-[0.9375rem] leading-5.5">{title}</h2>
          <div className="text-soft">{lead}</div>
        </div>
      </div>
      {children}
    </section>
  );
}
