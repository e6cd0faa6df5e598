import { shortHash } from '@countersign/shared/wording';
import { lazy, type ReactNode, Suspense } from 'react';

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

export function Hash({ children }: { children: string }): ReactNode {
  return (
    <code title={children} className="text-xs">
      {shortHash(children)}
    </code>
  );
}
