import type { Run } from '@countersign/shared';
import { RAN_UNCONFINED, warningsBesideFlags } from '@countersign/shared/wording';
import { Link, useNavigate, useParams } from '@tanstack/react-router';
import { type ReactNode, Suspense, useEffect, useRef } from 'react';
import { NotFound } from '../../domain/error-pages.tsx';
import { RUN_ROUTE, toRun } from '../../domain/run-route.ts';
import { api, hasStatus } from '../../live/client.ts';
import { useRun } from '../../live/runs.ts';
import { useKeys } from '../../ui/keys.ts';
import { usePageName } from '../../ui/layout.tsx';
import { Loaded, Notice, Skeleton } from '../../ui/states.tsx';
import { TextWithCode } from '../../ui/text.tsx';
import { toastError } from '../../ui/toasts.tsx';
import { DecisionCard } from '../decision/decision-card.tsx';
import { RunHeader } from './header.tsx';
import { ProofCard, showsProofCard } from './proof-card.tsx';
import { RefusedHostsCard } from './refused-hosts-card.tsx';
import { StatusCard } from './status-card.tsx';
import { type Tab, tabsOf } from './tabs.ts';
import { type TabSearches, useTabSearches } from './use-tab-searches.ts';
import { TakenOverCard, useWorktree } from './worktree.tsx';

export function RunPage(): ReactNode {
  const { id, tab } = useParams({ from: RUN_ROUTE });
  const query = useRun(id);
  if (hasStatus(query.error, 404)) return <NotFound message={query.error?.message} />;
  return <Loaded query={query}>{(run) => <RunView key={run.id} run={run} tabName={tab} />}</Loaded>;
}

function RunView({ run, tabName }: { run: Run; tabName: string | undefined }): ReactNode {
  usePageName(run.title);
  const navigate = useNavigate();
  const worktree = useWorktree(run);
  const tabs = tabsOf(run);
  const index = Math.max(
    0,
    tabs.findIndex(({ name }) => name === tabName),
  );
  const Content = tabs[index]?.Content;
  const searches = useTabSearches(run.id, tabs[index]?.name);
  function showTab(step: number): void {
    const tab = tabs.at((index + step) % tabs.length)?.name ?? '';
    void navigate({ ...toRun(run.id, tab), search: searches[tab], resetScroll: false });
  }
  function showRun(side: 'previous' | 'next'): void {
    api.runs.neighbours
      .query({ id: run.id })
      .then(async ({ [side]: id }) => id && navigate(toRun(id, tabName)))
      .catch(toastError);
  }
  useKeys({ ']': () => showTab(1), '[': () => showTab(-1), j: () => showRun('next'), k: () => showRun('previous') });
  return (
    <div className="space-y-4">
      <RunHeader run={run} worktree={worktree} />
      {worktree && <TakenOverCard run={run} worktree={worktree} />}
      <DecisionCard run={run} />
      <StatusCard run={run} />
      {showsProofCard(run) && <ProofCard run={run} />}
      {run.refusedHosts.length > 0 && <RefusedHostsCard run={run} />}
      {run.unconfined && <Notice tone="warn">{RAN_UNCONFINED}</Notice>}
      {(showsProofCard(run) ? warningsBesideFlags(run) : run.warnings).map((warning) => (
        <Notice key={warning} tone="warn">
          <TextWithCode>{warning}</TextWithCode>
        </Notice>
      ))}
      <TabBar runId={run.id} tabs={tabs} current={index} searches={searches} />
      <div className="min-h-[50dvh]">
        <Suspense fallback={<Skeleton />}>{Content && <Content run={run} />}</Suspense>
      </div>
    </div>
  );
}

interface TabBarProps {
  runId: string;
  tabs: Tab[];
  current: number;
  searches: TabSearches;
}

function TabBar({ runId, tabs, current, searches }: TabBarProps): ReactNode {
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
      {tabs.map(({ name, label, fillsWindow }, index) => (
        <Link
          key={name}
          {...toRun(runId, name)}
          search={searches[name]}
          hash={fillsWindow ? 'tabs' : undefined}
          resetScroll={false}
          aria-current={index === current ? 'page' : undefined}
          className="border-transparent border-b-2 px-1 py-2 font-medium text-soft -outline-offset-2 hover:text-ink aria-[current]:border-accent aria-[current]:text-ink max-sm:grow max-sm:text-center max-sm:text-xs/5 sm:px-3"
        >
          {label}
        </Link>
      ))}
    </nav>
  );
}
