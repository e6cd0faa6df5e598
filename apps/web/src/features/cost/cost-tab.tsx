import type { AgentCall, Run } from '@countersign/shared';
import {
  assumedCostNoteFor,
  EXIT_LABELS,
  formatCallCost,
  formatCallTokens,
  formatElapsed,
  formatTokens,
  formatUsd,
  RETRY_LABELS,
} from '@countersign/shared/wording';
import { Coins } from 'lucide-react';
import type { ReactNode } from 'react';
import { useBudgetUse } from '../../domain/status/budget-use.ts';
import { callLabel } from '../../domain/status/steps.ts';
import { exitStyle } from '../../domain/status/styles.ts';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { useHeartbeats } from '../../live/runs.ts';
import { StatusIcon } from '../../ui/badge.tsx';
import { Panel, Scroller, Stat } from '../../ui/layout.tsx';
import { Empty } from '../../ui/states.tsx';
import { AgentCosts } from './agent-costs.tsx';
import { ContextUse } from './context-use.tsx';

export default function CostTab({ run }: { run: Run }): ReactNode {
  const heartbeats = useHeartbeats(run);
  const calls = run.steps.map((call): AgentCall => {
    const heartbeat = call.exit === null && heartbeats.find(({ stepId }) => stepId === call.id);
    return heartbeat ? { ...call, ...heartbeat, agent: call.agent } : call;
  });
  if (calls.length === 0)
    return (
      <div className="card">
        <Empty icon={Coins} title="Nothing spent yet">
          Every agent call is listed here, failed ones too.
        </Empty>
      </div>
    );
  return (
    <div className="space-y-4">
      <Totals run={run} calls={calls} />
      <AgentCosts calls={calls} />
      <Ledger runId={run.id} calls={calls} />
      <div className="grid items-start gap-4 lg:grid-cols-[3fr_2fr]">
        <ContextUse runId={run.id} calls={calls} />
        <Panel title="Retries">
          {run.retries.length === 0 && <p className="p-4 text-soft">Nothing had to be done again.</p>}
          <ol className="divide-y">
            {run.retries.map(({ category, task, detail, at }) => (
              <li key={`${at} ${category} ${detail}`} className="px-4 py-2">
                {RETRY_LABELS[category]}
                {task && ` in ${task}`}
                <p className="line-clamp-2 text-soft">{detail}</p>
              </li>
            ))}
          </ol>
        </Panel>
      </div>
    </div>
  );
}

function Totals({ run, calls }: { run: Run; calls: AgentCall[] }): ReactNode {
  const { usd } = useBudgetUse(run);
  const { partial, estimated, savedUsd } = run.usage;
  const assumed = assumedCostNoteFor(calls);
  const figures = {
    Cost: usd.used,
    'Input tokens': formatCallTokens(calls, 'inputTokens'),
    'Of those, cached': formatCallTokens(calls, 'cachedTokens'),
    'Output tokens': formatCallTokens(calls, 'outputTokens'),
    Turns: formatTokens(calls.reduce((sum, { turns }) => sum + turns, 0)),
    ...(savedUsd !== null && { [`Saved against ${run.settings.baselineModel}`]: formatUsd(savedUsd) }),
  };
  return (
    <div className="card space-y-2 px-4 py-3">
      <dl className="grid grid-cols-3 gap-4 sm:auto-cols-fr sm:grid-flow-col sm:grid-cols-none">
        {Object.entries(figures).map(([label, figure]) => (
          <Stat key={label} label={label}>
            <span className="font-semibold text-lg tracking-tight">{figure}</span>
          </Stat>
        ))}
      </dl>
      {(estimated || partial || assumed) && (
        <p className="text-soft text-xs">
          {estimated && 'A ~ marks a cost estimated from token prices. '}
          {partial && 'The cost of some calls is unknown, and is not in the total. '}
          {assumed}
        </p>
      )}
    </div>
  );
}

const FIGURES: Record<string, (call: AgentCall) => string> = {
  Cost: formatCallCost,
  Time: ({ startedAt, endedAt }) => (endedAt ? formatElapsed(Date.parse(endedAt) - Date.parse(startedAt)) : '–'),
  Turns: ({ turns }) => String(turns),
  Input: (call) => formatCallTokens([call], 'inputTokens'),
  Output: (call) => formatCallTokens([call], 'outputTokens'),
  Context: ({ contextPercent }) => (contextPercent === null ? '–' : `${Math.round(contextPercent)}%`),
};

function Ledger({ runId, calls }: { runId: string; calls: AgentCall[] }): ReactNode {
  return (
    <Panel title="Ledger">
      <Scroller label="Ledger">
        <table className="data-table whitespace-nowrap">
          <thead>
            <tr>
              <th scope="col">Call</th>
              <th scope="col" className="max-sm:hidden">
                Agent
              </th>
              <th scope="col" className="max-sm:hidden">
                Ended
              </th>
              {Object.keys(FIGURES).map((name) => (
                <th key={name} scope="col" className="text-right">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {calls.map((call) => (
              <tr key={call.id}>
                <td>
                  <TabLink runId={runId} tab="transcript" step={call.id} className="font-medium hover:underline">
                    {callLabel(call)}
                  </TabLink>
                  <p className="text-soft text-xs sm:hidden">{call.agent}</p>
                </td>
                <td className="max-sm:hidden">
                  {call.agent} <span className="text-soft">{call.model}</span>
                </td>
                <td className="max-sm:hidden">
                  <span className="flex items-center gap-1.5">
                    <StatusIcon {...exitStyle(call.exit)} />
                    {call.exit ? EXIT_LABELS[call.exit] : 'At work'}
                  </span>
                </td>
                {Object.entries(FIGURES).map(([name, figure]) => (
                  <td key={name} className="text-right tabular-nums">
                    {figure(call)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
    </Panel>
  );
}
