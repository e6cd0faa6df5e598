import { failureLine } from '@countersign/shared/wording';
import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { Scroller } from './layout.tsx';

interface OutputProps {
  label: string;
  /** `failure` is the first line that looks like one, or else the end. */
  openAt?: 'start' | 'end' | 'failure';
  children: string;
}

/** Puts this much of what leads up to a failure above it. */
const LEAD_PX = 52;

/** What a command printed, in a box that scrolls. */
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
