import type { Run } from '@countersign/shared';
import { RAN_UNCONFINED, warningsBesideFlags } from '@countersign/shared/wording';
import { useNavigate, useParams } from '@tanstack/react-router';
import { type ReactNode, Suspense } from 'react';
import { beginAction } from '../../domain/actions/begin.ts';
import { useActions } from '../../domain/actions/buttons.tsx';
import { NotFound } from '../../domain/error-pages.tsx';
import { PausedNotice } from '../../domain/machine-holds.tsx';
import { RUN_ROUTE, toRun } from '../../domain/run-route.ts';
import { api, hasStatus } from '../../live/client.ts';
import { useAwaitsIntake } from '../../live/intake.ts';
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
import { TabBar, toTab } from './tab-bar.tsx';
import { type Tab, tabsOf } from './tabs.ts';
import { useTabSearches } from './use-tab-searches.ts';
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
  const awaitsIntake = useAwaitsIntake(run);
  const tabs = tabsOf(run);
  const index = Math.max(
    0,
    tabs.findIndex(({ name }) => name === tabName),
  );
  const Content = tabs[index]?.Content;
  const searches = useTabSearches(run.id, tabs[index]?.name);
  const mayMerge = useActions(run).includes('merge');
  const showTab = (tab: Tab | undefined): void => tab && void navigate(toTab(run.id, tab, searches));
  function showRun(side: 'previous' | 'next'): void {
    api.runs.neighbours
      .query({ id: run.id })
      .then(async ({ [side]: id }) => id && navigate(toRun(id, tabName)))
      .catch(toastError);
  }
  useKeys({
    ']': () => showTab(tabs[(index + 1) % tabs.length]),
    '[': () => showTab(tabs.at(index - 1)),
    j: () => showRun('next'),
    k: () => showRun('previous'),
    d: () => showTab(tabs.find(({ name }) => name === 'changes')),
    m: () => mayMerge && beginAction('merge', [run]),
  });
  return (
    <div className="space-y-4">
      <RunHeader run={run} worktree={worktree} />
      {worktree && <TakenOverCard run={run} worktree={worktree} />}
      <DecisionCard run={run} />
      <StatusCard run={run} />
      {awaitsIntake && <PausedNotice />}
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
