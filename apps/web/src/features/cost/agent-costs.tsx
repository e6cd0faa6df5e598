import type { AgentCall } from '@countersign/shared';
import { costByAgent, formatCallTokens, formatCost, ROLE_LABELS } from '@countersign/shared/wording';
import type { ReactNode } from 'react';
import { Panel, Scroller } from '../../ui/layout.tsx';

const FIGURES = ['Cost', 'Calls', 'Input', 'Output'];

export function AgentCosts({ calls }: { calls: AgentCall[] }): ReactNode {
  const callsOf = (agent: string): AgentCall[] => calls.filter((call) => call.agent === agent);
  const rolesOf = (agent: string): string =>
    [...new Set(callsOf(agent).map(({ role }) => ROLE_LABELS[role]))].join(', ');
  return (
    <Panel title="By agent">
      <Scroller label="Cost by agent">
        <table className="data-table">
          <thead>
            <tr>
              <th scope="col">Agent</th>
              {FIGURES.map((name) => (
                <th key={name} scope="col" className="text-right">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody className="tabular-nums [&_td]:whitespace-nowrap [&_td]:text-right">
            {costByAgent(calls).map((cost) => (
              <tr key={cost.agent}>
                <th scope="row" className="font-medium">
                  {cost.agent}{' '}
                  <span className="font-normal text-soft max-sm:block max-sm:text-xs">{rolesOf(cost.agent)}</span>
                </th>
                <td>{formatCost(cost)}</td>
                <td>{cost.calls}</td>
                <td>{formatCallTokens(callsOf(cost.agent), 'inputTokens')}</td>
                <td>{formatCallTokens(callsOf(cost.agent), 'outputTokens')}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scroller>
    </Panel>
  );
}
