import { useWindowVirtualizer, type Virtualizer } from '@tanstack/react-virtual';
import { type RefObject, useLayoutEffect, useRef, useState } from 'react';

interface WindowListOptions {
  count: number;
  getItemKey(index: number): string;
  estimateSize(index: number): number;
}

/** The sticky header's height at its tallest. */
const HEADER_PX = 96;

/** A long list that scrolls with the page. Put `container` on the element that holds its rows. */
export function useWindowList(options: WindowListOptions): {
  container: RefObject<HTMLDivElement | null>;
  list: Virtualizer<Window, Element>;
} {
  const container = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() =>
      setTop(Math.round((container.current?.getBoundingClientRect().top ?? 0) + scrollY)),
    );
    observer.observe(document.body);
    return () => observer.disconnect();
  }, []);
  const list = useWindowVirtualizer({
    ...options,
    overscan: 3,
    scrollMargin: top,
    scrollPaddingStart: HEADER_PX,
    scrollPaddingEnd: HEADER_PX,
    useFlushSync: false,
  });
  return { container, list };
}
