import { Link } from '@tanstack/react-router';
import { type ReactNode, useEffect, useRef } from 'react';
import { type RunAddress, toRun } from '../../domain/run-route.ts';
import type { Tab } from './tabs.ts';
import type { TabSearches } from './use-tab-searches.ts';

type TabAddress = RunAddress & { search: TabSearches[string] | undefined; hash?: string; resetScroll: false };

/** The tab as it was when it was last on show. */
export const toTab = (runId: string, { name, fillsWindow }: Tab, searches: TabSearches): TabAddress => ({
  ...toRun(runId, name),
  search: searches[name],
  hash: fillsWindow ? 'tabs' : undefined,
  resetScroll: false,
});

interface TabBarProps {
  runId: string;
  tabs: Tab[];
  current: number;
  searches: TabSearches;
}

export function TabBar({ runId, tabs, current, searches }: TabBarProps): ReactNode {
  const bar = useRef<HTMLElement>(null);
  useEffect(() => {
    const link = bar.current?.children[current];
    if (link instanceof HTMLElement) bar.current?.scrollTo({ left: link.offsetLeft - 100 });
  }, [current]);
  return (
    <nav
      ref={bar}
      id="tabs"
      aria-label="Parts of this run"
      className="relative flex scroll-mt-24 overflow-x-auto shadow-[inset_0_-1px_var(--color-line)] [scrollbar-width:none] md:scroll-mt-14"
    >
      {tabs.map((tab, index) => (
        <Link
          key={tab.name}
          {...toTab(runId, tab, searches)}
          aria-current={index === current ? 'page' : undefined}
          className="border-transparent border-b-2 px-1 py-2 font-medium text-soft -outline-offset-2 hover:text-ink aria-[current]:border-accent aria-[current]:text-ink max-sm:grow max-sm:text-center max-sm:text-xs/5 sm:px-3"
        >
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}
