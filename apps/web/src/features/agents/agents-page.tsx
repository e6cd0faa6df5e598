import type { AgentView, Tier } from '@countersign/shared';
import {
  accountOutagesOf,
  agentStatusLabel,
  EXIT_LABELS,
  formatElapsed,
  formatUsd,
  lowerFirst,
} from '@countersign/shared/wording';
import { useMutation } from '@tanstack/react-query';
import { Bot, FlaskConical, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import { Diagnoses, useDiagnoses } from '../../domain/diagnoses.tsx';
import { agentStyle, exitStyle } from '../../domain/status/styles.ts';
import { trpc } from '../../live/client.ts';
import { overview } from '../../live/connection.ts';
import { useHasRole } from '../../live/session.ts';
import { Badge, StatusIcon } from '../../ui/badge.tsx';
import { Button } from '../../ui/button.tsx';
import { Countdown } from '../../ui/clock.tsx';
import { Page, Stat } from '../../ui/layout.tsx';
import { Empty, Notice, Skeleton } from '../../ui/states.tsx';
import { toast, toastError } from '../../ui/toasts.tsx';
import { WorkersPanel } from '../workers/workers-panel.tsx';
import { AccountNotice } from './account-notice.tsx';

const TIER_LABELS: Record<Tier, string> = { standard: 'Standard tier', complex: 'Complex tier' };

export function AgentsPage(): ReactNode {
  const agents = useStore(overview, (now) => now?.agents);
  const outages = accountOutagesOf(agents ?? []);
  return (
    <Page
      title="Agents"
      lead="Who writes, reviews and adjudicates. Work falls back to the next agent when one cannot run."
      className="max-w-5xl"
    >
      {outages.map((outage) => (
        <AccountNotice key={outage.agents[0]} outage={outage} />
      ))}
      <div className="card divide-y">
        {!agents && <Skeleton />}
        {agents?.length === 0 && (
          <Empty icon={Bot} title="No agent was found">
            Install Claude Code or Codex and log in to it, or name your own agents in config.yaml.
          </Empty>
        )}
        {agents?.map((agent) => (
          <AgentRow
            key={agent.name}
            agent={agent}
            isOutWithAccount={outages.some((outage) => outage.agents.includes(agent.name))}
          />
        ))}
      </div>
      <WorkersPanel />
      <Diagnoses />
    </Page>
  );
}

function AgentRow({ agent, isOutWithAccount }: { agent: AgentView; isOutWithAccount: boolean }): ReactNode {
  const { name, status } = agent;
  // The account's notice has the cause and the reset.
  const cause = isOutWithAccount ? null : agent.cause;
  const mayOperate = useHasRole('operator');
  const test = useMutation(trpc.agents.test.mutationOptions({ onError: toastError }));
  const reset = useMutation(
    trpc.agents.reset.mutationOptions({
      onSuccess() {
        test.reset();
        toast(`${name} is ready again`);
      },
      onError: toastError,
    }),
  );
  return (
    <article aria-label={name} className="space-y-3 p-4">
      <div className="flex flex-wrap items-center gap-2">
        <h2 className="min-w-0 font-semibold text-base">{name}</h2>
        <Badge {...agentStyle(agent)}>{agentStatusLabel(agent)}</Badge>
        {mayOperate && (
          <div className="ml-auto flex gap-1.5">
            {cause && (
              <Button small icon={RotateCcw} busy={reset.isPending} onClick={() => reset.mutate({ name })}>
                Reset
              </Button>
            )}
            <Button
              small
              icon={FlaskConical}
              busy={test.isPending}
              title="Makes one small real call"
              onClick={() => test.mutate({ name })}
            >
              Test
            </Button>
          </div>
        )}
      </div>
      <AgentFacts agent={agent} />
      {cause && (
        <Notice tone={status === 'unavailable' ? 'bad' : 'warn'}>
          <b className="font-medium">{EXIT_LABELS[cause]}. </b>
          {status === 'ready' && 'Its last test failed. Runs still call it.'}
          {status === 'unavailable' &&
            (cause === 'not_installed'
              ? 'Back by itself once it is installed.'
              : 'Out until it passes a test, or you reset it.')}
          {agent.until && (
            <>
              Back by itself in <Countdown until={agent.until} />.
            </>
          )}
          <p className="text-soft">{agent.message}</p>
        </Notice>
      )}
      {test.data && (
        <p role="status" className="flex gap-2">
          <StatusIcon {...exitStyle(test.data.exit)} className="mt-[3px]" />
          <span className="min-w-0">
            {test.data.exit === 'completed'
              ? 'The test passed'
              : `The test failed: ${lowerFirst(EXIT_LABELS[test.data.exit])}`}{' '}
            ({formatElapsed(test.data.durationMs)}, cost {formatUsd(test.data.costUsd)}).{' '}
            {test.data.message !== agent.message && <span className="text-soft">{test.data.message}</span>}
          </span>
        </p>
      )}
    </article>
  );
}

function AgentFacts({ agent }: { agent: AgentView }): ReactNode {
  const diagnoses = useDiagnoses().data?.diagnoses;
  const version = diagnoses?.find(({ agents }) => agents?.includes(agent.name))?.version;
  const means = diagnoses?.find(({ payment }) => payment?.agents.includes(agent.name))?.payment?.means;
  const assignments = [...agent.tiers.map((tier) => TIER_LABELS[tier]), ...(agent.adjudicator ? ['Adjudicator'] : [])];
  return (
    <dl className="grid grid-cols-2 gap-x-4 gap-y-2 sm:grid-cols-[1.6fr_1fr_1.4fr_1fr_1fr_0.7fr]">
      <Stat label="Serves as">{assignments.join(', ') || 'In no tier'}</Stat>
      <Stat label="Engine">
        {agent.engine} <span className="text-soft">{version}</span>
      </Stat>
      <Stat label="Model">
        {agent.model ?? 'Its default'}
        {agent.effort && <span className="text-soft">, {agent.effort} effort</span>}
      </Stat>
      <Stat label="Family">{agent.family}</Stat>
      <Stat label="Account">{agent.account}</Stat>
      <Stat label="Calls now">
        {agent.working}
        {agent.concurrency !== null && <span className="text-soft"> of {agent.concurrency}</span>}
      </Stat>
      {means && (
        <Stat label="Pays with" className="col-span-full">
          <span className="block first-letter:uppercase">{means}</span>
        </Stat>
      )}
    </dl>
  );
}
