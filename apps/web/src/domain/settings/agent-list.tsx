import { agentStatusLabel, lowerFirst } from '@countersign/shared/wording';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { overview } from '../../live/connection.ts';
import { Button } from '../../ui/button.tsx';
import { type ControlProps, linesOf, Select } from '../../ui/fields.tsx';

interface AgentListProps extends ControlProps {
  label: string;
  /** One name on each line. */
  value: string;
  onText(text: string): void;
}

/** Builds an ordered list of agents, each added at its end. */
export function AgentList({ label, value, onText, ...control }: AgentListProps): ReactNode {
  const agents = useStore(overview, (now) => now?.agents) ?? [];
  const names = linesOf(value);
  const offered = agents
    .filter(({ name }) => !names.includes(name))
    .map(
      (agent) =>
        [
          agent.name,
          agent.status === 'ready' ? agent.name : `${agent.name} (${lowerFirst(agentStatusLabel(agent))})`,
        ] as const,
    );
  const prompt = names.length === 0 ? 'From the tiers' : offered.length > 0 ? 'Add another…' : 'No other agent';
  return (
    <>
      <Select
        {...control}
        value=""
        options={[['', prompt], ...offered]}
        onPick={(name) => onText([...names, name].join('\n'))}
      />
      {names.length > 0 && (
        <ol aria-label={`Order of the ${lowerFirst(label)}`} className="divide-y rounded-md border font-normal">
          {names.map((name, place) => (
            <li key={name} className="flex items-center gap-2 py-1 pr-1 pl-3">
              <span className="text-soft tabular-nums">{place + 1}.</span>
              <span className="grow truncate">{name}</span>
              <Button
                small
                variant="ghost"
                icon={X}
                aria-label={`Remove ${name}`}
                onClick={() => {
                  onText(names.filter((other) => other !== name).join('\n'));
                  // The button goes with its row.
                  document.getElementById(control.id)?.focus();
                }}
              />
            </li>
          ))}
        </ol>
      )}
    </>
  );
}
