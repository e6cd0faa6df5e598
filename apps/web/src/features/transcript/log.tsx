import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown } from 'lucide-react';
import { type ReactNode, type UIEvent, useCallback, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { Button } from '../../ui/button.tsx';
import { Scroller } from '../../ui/layout.tsx';
import { BlockView } from './block-view.tsx';
import type { TranscriptBlock } from './blocks.ts';
import type { SearchMatch } from './search.ts';

const LINE_PX = 20;
const NEAR_END_PX = 24;

interface LogProps {
  blocks: readonly TranscriptBlock[];
  isLive: boolean;
  /** The reader has scrolled to somewhere other than the end. */
  onScrollAway(): void;
  searchText: string;
  match: SearchMatch | undefined;
  /** Each time that this changes, the match is scrolled to again. */
  moves: number;
}

/** Scrolls a transcript of any length, and stays at its end until the reader scrolls away. */
export function Log({ blocks, isLive, searchText, match, moves, onScrollAway }: LogProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  const [isFollowing, setFollowing] = useState(isLive);
  const [openGroups, setOpenGroups] = useState<ReadonlySet<string>>(new Set());
  const toggle = useCallback(
    (key: string) =>
      setOpenGroups((keys) => new Set(keys.has(key) ? [...keys].filter((other) => other !== key) : [...keys, key])),
    [],
  );
  const list = useVirtualizer({
    count: blocks.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => (blocks[index]?.lines ?? 1) * LINE_PX,
    overscan: 1,
    paddingStart: 4,
    paddingEnd: 12,
    useFlushSync: false,
  });
  const height = list.getTotalSize();
  useLayoutEffect(() => {
    if (isFollowing) scroller.current?.scrollTo({ top: height });
  }, [isFollowing, height]);
  const items = list.getVirtualItems();
  const wanted = match && `${moves} ${match.entry} ${match.start} ${searchText}`;
  const revealed = useRef<string>(undefined);
  // Scroll to the match's block first, and once that has been rendered and measured, to the match itself.
  useEffect(() => {
    const element = scroller.current;
    if (!match) revealed.current = undefined;
    if (!match || !element || revealed.current === wanted) return;
    setFollowing(false);
    const frame = requestAnimationFrame(() => {
      const mark = element.querySelector(`[data-index="${match.block}"] mark[data-current]`);
      if (!mark) return element.scrollTo({ top: list.getOffsetForIndex(match.block, 'start')?.[0] });
      revealed.current = wanted;
      const { top } = mark.getBoundingClientRect();
      element.scrollBy({ top: top - element.getBoundingClientRect().top - element.clientHeight / 2 });
      // The middle of the transcript may itself lie below the window.
      mark.scrollIntoView({ block: 'nearest' });
    });
    return () => cancelAnimationFrame(frame);
  });
  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent<HTMLElement>): void {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) setFollowing(!match);
    else if (scrollTop < lastTop.current || !isFollowing) {
      setFollowing(false);
      onScrollAway();
    }
    lastTop.current = scrollTop;
  }
  return (
    <div className="relative min-h-0 grow">
      <Scroller
        ref={scroller}
        label="Transcript"
        onScroll={onScroll}
        className="h-full -outline-offset-2 [overflow-anchor:none]"
      >
        <div className="relative" style={{ height }}>
          {items.map(({ index, start }) => {
            const block = blocks[index];
            return (
              <div
                key={index}
                ref={list.measureElement}
                data-index={index}
                className="absolute inset-x-0"
                style={{ top: start }}
              >
                {block && (
                  <BlockView
                    block={block}
                    searchText={searchText}
                    match={match}
                    openGroups={openGroups}
                    onToggle={toggle}
                  />
                )}
              </div>
            );
          })}
        </div>
      </Scroller>
      {!isFollowing && height > (scroller.current?.clientHeight ?? height) && (
        <Button
          small
          icon={ArrowDown}
          onClick={() => setFollowing(true)}
          className="absolute right-5 bottom-3 shadow-md"
        >
          {isLive ? 'Follow' : 'To the end'}
        </Button>
      )}
    </div>
  );
}
