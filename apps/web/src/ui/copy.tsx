import { useClipboard } from '@mantine/hooks';
import { Check, Copy } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Button } from './button.tsx';
import { toast } from './toasts.tsx';

interface CopyProps {
  /** The button's name. */
  label: string;
  text: string;
}

export function CopyButton({ label, text }: CopyProps): ReactNode {
  const { copy, copied, error } = useClipboard({ timeout: 1500 });
  useEffect(() => {
    if (error) toast('The browser did not allow copying. Select the text and copy it yourself.', 'bad');
  }, [error]);
  return <Button variant="ghost" small icon={copied ? Check : Copy} aria-label={label} onClick={() => copy(text)} />;
}

/** A command, a line of settings or a secret, shown whole beside the button that copies it. */
export function CopyBox({ label, text }: CopyProps): ReactNode {
  return (
    <div className="flex min-w-0 items-start justify-between gap-2 rounded-md border bg-page py-1 pr-1 pl-3">
      <code className="wrap-anywhere min-w-0 py-1 text-xs leading-5">{text}</code>
      <CopyButton label={label} text={text} />
    </div>
  );
}
