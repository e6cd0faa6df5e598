import { DEFAULT_INSIGHT_DAYS, type Insights, MIN_SAMPLE } from '@countersign/shared';
import { hasFigures, headlineFigures, INSIGHT_TABLES, plural } from '@countersign/shared/wording';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { ChartColumn } from 'lucide-react';
import { lazy, type ReactNode, Suspense } from 'react';
import { repositoryOptions } from '../../domain/repository-options.ts';
import { trpc } from '../../live/client.ts';
import { Segmented } from '../../ui/choices.tsx';
import { Select } from '../../ui/fields.tsx';
import { Disclosure, Page, Panel, Stat } from '../../ui/layout.tsx';
import { Empty, Loaded, Notice, Skeleton } from '../../ui/states.tsx';
import { FigurePanel, Figures } from './figures.tsx';

const DayCharts = lazy(() => import('./day-charts.tsx'));

const PERIODS = ['7', '30', '90', '365'].map((value) => ({ value, label: value === '365' ? 'Year' : `${value} days` }));
const HALF_WIDTH_TABLES = [
  'rounds',
  'escalations',
  'adjudications',
  'families',
  'roles',
  'models',
  'retries',
  'waits',
] as const;

export function InsightsPage(): ReactNode {
  const search = useSearch({ from: '/insights' });
  const navigate = useNavigate({ from: '/insights' });
  const { repo, until } = search;
  const days = /^\d+$/.test(search.days ?? '') ? Number(search.days) : DEFAULT_INSIGHT_DAYS;
  const query = useQuery(trpc.insights.get.queryOptions({ repo, days, until }, { placeholderData: keepPreviousData }));
  const paths = [...(query.data?.repositories ?? []), ...(repo ? [repo] : [])];
  const filters = (
    <div className="flex max-w-full flex-wrap gap-2">
      <Select
        aria-label="Repository"
        value={repo ?? ''}
        options={[['', 'All repositories'], ...repositoryOptions(paths)]}
        onPick={(picked) => navigate({ search: { ...search, repo: picked } })}
        className="w-48"
      />
      <Segmented
        label="Period"
        value={String(days)}
        options={PERIODS}
        onPick={(picked) => navigate({ search: { repo, days: picked } })}
      />
    </div>
  );
  return (
    <Page
      title="Insights"
      lead="What each agent, round and wait costs on your code."
      aside={filters}
      className="max-w-6xl"
    >
      <Loaded query={query}>{(insights) => <Report insights={insights} />}</Loaded>
    </Page>
  );
}

function Report({ insights }: { insights: Insights }): ReactNode {
  const counting = insights.uncounted > 0 && (
    <Notice tone="neutral">Still counting {plural(insights.uncounted, 'older run')}. Reload to see more.</Notice>
  );
  if (!hasFigures(insights))
    return (
      <>
        {counting}
        <div className="card">
          <Empty icon={ChartColumn} title="Nothing to count in this period">
            A run is counted once it is ready, has ended or needs you.
          </Empty>
        </div>
      </>
    );
  return (
    <>
      {counting}
      <dl className="card grid grid-cols-2 gap-4 px-4 py-3 sm:grid-cols-3 lg:grid-cols-6">
        {headlineFigures(insights).map(([label, figure]) => (
          <Stat key={label} label={label}>
            <span className="font-semibold text-lg tabular-nums tracking-tight">{figure}</span>
          </Stat>
        ))}
      </dl>
      <Hints insights={insights} />
      <FigurePanel table={INSIGHT_TABLES.pairings(insights)} />
      <div className="grid gap-4 lg:grid-cols-2">
        <Suspense
          fallback={
            <div className="card h-64 lg:col-span-2">
              <Skeleton />
            </div>
          }
        >
          <DayCharts days={insights.days} />
        </Suspense>
        {HALF_WIDTH_TABLES.map((name) => (
          <FigurePanel key={name} table={INSIGHT_TABLES[name](insights)} />
        ))}
      </div>
      <div className="card">
        <Disclosure summary="By day" className="px-4 py-2.5 font-semibold">
          <Figures table={INSIGHT_TABLES.days(insights)} />
        </Disclosure>
      </div>
      <p className="text-soft text-xs">
        {insights.from} to {insights.until}, in the server's time zone. A ~ marks a cost with estimates in it, and a +
        one that lacks some calls' prices.
      </p>
    </>
  );
}

function Hints({ insights: { hints, totals } }: { insights: Insights }): ReactNode {
  if (totals.runs < MIN_SAMPLE)
    return <Notice tone="neutral">Too few runs to draw conclusions from. Hints begin at {MIN_SAMPLE}.</Notice>;
  if (hints.length === 0) return null;
  return (
    <Panel title="Worth a look">
      <ul className="divide-y">
        {hints.map(({ setting, text }) => (
          <li
            key={setting}
            className="grid items-baseline gap-x-4 gap-y-0.5 px-4 py-2.5 md:grid-cols-[10rem_minmax(0,1fr)]"
          >
            <code className="font-medium text-xs">{setting}</code>
            <p className="min-w-0">{text}</p>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
