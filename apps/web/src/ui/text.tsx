import { shortHash } from '@countersign/shared/wording';
import { useClipboard } from '@mantine/hooks';
import { Check, Copy } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useEffect } from 'react';
import { Button } from './button.tsx';
import { Scroller } from './layout.tsx';
import { toast } from './toasts.tsx';

const RenderedMarkdown = lazy(() => import('./markdown.tsx'));

/** Parsing more than this would freeze the page, so it is shown as written. */
const MAX_MARKDOWN_CHARS = 40_000;

export function Markdown({ children }: { children: string }): ReactNode {
  const plain = <p className="whitespace-pre-wrap">{children}</p>;
  if (children.length > MAX_MARKDOWN_CHARS) return plain;
  return (
    <Suspense fallback={plain}>
      <RenderedMarkdown text={children} />
    </Suspense>
  );
}

/** Plain text, in which only `code spans` are formatted. */
export function TextWithCode({ children }: { children: string }): ReactNode {
  return (
    <p className="prose whitespace-pre-wrap">
      {children.split(/`([^`\n]+)`/).map((part, index) =>
        // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one text have no other identity
        index % 2 === 1 ? <code key={index}>{part}</code> : part,
      )}
    </p>
  );
}

export function Output({ label, children }: { label: string; children: string }): ReactNode {
  return (
    <Scroller label={label} className="max-h-72 rounded-md border bg-page">
      <pre className="whitespace-pre-wrap p-3 text-xs leading-5">{children.trimEnd() || 'No output'}</pre>
    </Scroller>
  );
}

export function Hash({ children }: { children: string }): ReactNode {
  return (
    <code title={children} className="text-xs">
      {shortHash(children)}
    </code>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }): ReactNode {
  const { copy, copied, error } = useClipboard({ timeout: 1500 });
  useEffect(() => {
    if (error) toast('The browser did not allow copying. Select the text and copy it yourself.', 'bad');
  }, [error]);
  return <Button variant="ghost" small icon={copied ? Check : Copy} aria-label={label} onClick={() => copy(text)} />;
}
