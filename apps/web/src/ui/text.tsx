import { failureLine, shortHash } from '@countersign/shared/wording';
import { useClipboard } from '@mantine/hooks';
import { Check, Copy } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useEffect, useLayoutEffect, useRef } from 'react';
import { Button } from './button.tsx';
import { Scroller } from './layout.tsx';
import { toast } from './toasts.tsx';

const RenderedMarkdown = lazy(() => import('./markdown.tsx'));

/** Parsing more than this would freeze the page, so it is shown as written. */
const MAX_MARKDOWN_CHARS = 40_000;

const BEGINS_WITH_BLOCK = /^\s*(?:[-*+] |\d+[.)] |[#>|]|```)/;

/** Everything that an agent wrote goes through this, and so does a task. `lead` is put before its first words. */
export function Markdown({ lead, children }: { lead?: string; children: string }): ReactNode {
  const text = lead ? `${lead}:${BEGINS_WITH_BLOCK.test(children) ? '\n\n' : ' '}${children}` : children;
  const plain = <p className="whitespace-pre-wrap">{text}</p>;
  if (text.length > MAX_MARKDOWN_CHARS) return plain;
  return (
    <Suspense fallback={plain}>
      <RenderedMarkdown text={text} />
    </Suspense>
  );
}

/** Plain text, such as one of Countersign's own sentences, in which only `code spans` are formatted. */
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

/** A line or two of an agent's Markdown in a list. Code and bold text are formatted, and the list loads no parser. */
export function MarkdownExcerpt({ children }: { children: string }): ReactNode {
  return children.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((part, index) => {
    if (index % 2 === 0) return part;
    const [Tag, text] = part.startsWith('`')
      ? (['code', part.slice(1, -1)] as const)
      : (['b', part.slice(2, -2)] as const);
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one text have no other identity
    return <Tag key={index}>{text}</Tag>;
  });
}

interface OutputProps {
  label: string;
  /** `failure` is the first line that looks like one, or else the end. */
  openAt?: 'start' | 'end' | 'failure';
  children: string;
}

/** Puts this much of what leads up to a failure above it. */
const LEAD_PX = 52;

export function Output({ label, openAt = 'start', children }: OutputProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const text = children.trimEnd();
  const lines = text.split('\n');
  const failure = openAt === 'failure' ? failureLine(lines) : null;
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || !text || openAt === 'start' || !isFollowing.current) return;
    const marked = element.querySelector('mark');
    element.scrollTop = marked ? marked.offsetTop - LEAD_PX : element.scrollHeight;
  }, [text, openAt]);
  return (
    <Scroller
      ref={scroller}
      label={label}
      className="max-h-72 rounded-md border bg-page"
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        isFollowing.current = openAt !== 'end' || scrollHeight - scrollTop - clientHeight < LEAD_PX;
      }}
    >
      <pre className="whitespace-pre-wrap p-3 text-xs leading-5">
        {failure === null ? (
          text || 'No output'
        ) : (
          <>
            {[...lines.slice(0, failure), ''].join('\n')}
            <mark className="bg-bad/15">{lines[failure]}</mark>
            {['', ...lines.slice(failure + 1)].join('\n')}
          </>
        )}
      </pre>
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
