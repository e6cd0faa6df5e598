import { Square, SquareCheck } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';

const PLUGINS = [remarkGfm];

/** The text is untrusted: its HTML stays text, its images are never fetched, and its headings rank below the page's. */
const COMPONENTS: Components = {
  h1: 'h3',
  h2: 'h3',
  h4: 'h3',
  h5: 'h3',
  h6: 'h3',
  img: ({ alt }) => <span className="text-soft">[image{alt ? `: ${alt}` : ''}]</span>,
  a: ({ href, children }) =>
    href && /^https?:\/\//i.test(href) ? (
      <a href={href} target="_blank" rel="noreferrer nofollow" className="link">
        {children}
      </a>
    ) : (
      children
    ),
  input: ({ checked }) => {
    const Box = checked ? SquareCheck : Square;
    return <Box role="img" aria-label={checked ? 'Done' : 'Not done'} className="inline text-soft" />;
  },
};

export default memo(function RenderedMarkdown({ text }: { text: string }): ReactNode {
  return (
    <div className="prose">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
