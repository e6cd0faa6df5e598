import type { Run } from '@countersign/shared';
import {
  agentName,
  agentStatusLabel,
  EXIT_LABELS,
  formatUsd,
  LENS_LABELS,
  plural,
  runHeadline,
  verdictLabel,
} from '@countersign/shared/wording';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { useStore } from 'zustand';
import type { EvidenceKind } from '../../domain/questions.ts';
import { CheckList } from '../../domain/status/check-list.tsx';
import { FindingText, unsettledFindings } from '../../domain/status/finding.tsx';
import { ClearanceText, WaiverText } from '../../domain/status/rulings.tsx';
import { callLabel, stepsOf } from '../../domain/status/steps.ts';
import { agentStyle, reviewStyle, runStyle, STATE_STYLES } from '../../domain/status/styles.ts';
import { TabLink } from '../../domain/status/tab-link.tsx';
import { overview } from '../../live/connection.ts';
import { useRun } from '../../live/runs.ts';
import { StatusIcon, type StatusStyle } from '../../ui/badge.tsx';
import { Subsection } from '../../ui/layout.tsx';
import { Output } from '../../ui/output.tsx';
import { Markdown } from '../../ui/text.tsx';
import { Dispute } from './dispute.tsx';

const MAX_CALLS = 4;

type Props = { run: Run };

export const EVIDENCE: Record<EvidenceKind, (props: Props) => ReactNode> = {
  dispute: Dispute,
  readiness: Readiness,
  plan: PlanSummary,
  agentMessage: AgentMessage,
  output: EvidenceOutput,
  attempts: Attempts,
  agents: AgentHealth,
  dependencies: Dependencies,
  spending: Spending,
};

function Line({ style, children }: { style: StatusStyle; children: ReactNode }): ReactNode {
  return (
    <div className="flex gap-2">
      <StatusIcon {...style} className="mt-[3px]" />
      <div className="min-w-0">{children}</div>
    </div>
  );
}

function EvidenceOutput({ run }: Props): ReactNode {
  return (
    run.evidence && (
      <Output label="Output" openAt="failure">
        {run.evidence}
      </Output>
    )
  );
}

function AgentMessage({ run }: Props): ReactNode {
  if (!run.evidence) return null;
  return (
    <Subsection title={`${run.agent ?? 'The agent'} ${run.reason === 'agent_blocked' ? 'asks' : 'said'}`}>
      <div className="max-w-3xl text-base">
        <Markdown>{run.evidence}</Markdown>
      </div>
    </Subsection>
  );
}

function Readiness({ run }: Props): ReactNode {
  const reviews = run.reviews.filter(({ head }) => head === run.head);
  const clearances = run.clearances.filter(({ head }) => head === run.head);
  const findings = unsettledFindings(run);
  return (
    <div className="grid gap-x-6 gap-y-4 lg:grid-cols-3">
      <Subsection title="Reviews of this commit">
        {reviews.length === 0 && <p className="text-soft">None was asked for.</p>}
        {reviews.map((review) => (
          <Line key={review.stepId} style={reviewStyle(review)}>
            {LENS_LABELS[review.lens]} by {agentName(review)}: {verdictLabel(review).toLowerCase()}
            <div className="text-soft">{review.summary && <Markdown>{review.summary}</Markdown>}</div>
          </Line>
        ))}
        {clearances.map((clearance) => (
          <ClearanceText key={clearance.at} clearance={clearance} />
        ))}
        {run.waivers.map((waiver) => (
          <WaiverText key={`${waiver.at} ${waiver.findings}`} waiver={waiver} />
        ))}
      </Subsection>
      <Subsection title="Checks">
        <CheckList run={run} head={run.head} />
        <TabLink runId={run.id} tab="changes">
          Read the changes
        </TabLink>
      </Subsection>
      <Subsection title="Left open">
        {findings.length + run.concerns.length === 0 && (
          <p className="text-soft">No finding, and no concern from the writer.</p>
        )}
        {findings.map((finding) => (
          <FindingText key={finding.id} finding={finding} runId={run.id} />
        ))}
        {run.concerns.map((concern) => (
          <Markdown key={concern} lead="The writer's concern">
            {concern}
          </Markdown>
        ))}
      </Subsection>
    </div>
  );
}

function PlanSummary({ run: { id, plan } }: Props): ReactNode {
  if (!plan) return null;
  return (
    <div className="grid gap-x-6 gap-y-4 lg:grid-cols-2">
      <Subsection title="Overview">
        <Markdown>{plan.overview}</Markdown>
        <TabLink runId={id} tab="plan">
          Read the spec and the whole plan
        </TabLink>
      </Subsection>
      <Subsection title={plural(plan.tasks.length, 'task')}>
        <ol className="space-y-1">
          {plan.tasks.map((task) => (
            <li key={task.id}>
              <span className="inline-block min-w-8 pr-2 text-soft">{task.id}</span>
              {task.title}
            </li>
          ))}
        </ol>
      </Subsection>
    </div>
  );
}

function Attempts({ run }: Props): ReactNode {
  const attempts = stepsOf(run)
    .filter(({ call }) => call)
    .slice(-MAX_CALLS);
  return (
    <Subsection title="The last calls">
      {attempts.map(({ id, label, style, outcome, call }) => (
        <Line key={id} style={style}>
          <TabLink runId={run.id} tab="transcript" step={id}>
            {label} by {call?.agent}
          </TabLink>{' '}
          <span className="text-soft">{outcome}</span>
        </Line>
      ))}
    </Subsection>
  );
}

function AgentHealth(): ReactNode {
  const agents = useStore(overview, (now) => now?.agents) ?? [];
  return (
    <Subsection title="Agents on this machine">
      {agents.map((agent) => (
        <Line key={agent.name} style={agentStyle(agent)}>
          <b className="font-medium">{agent.name}</b> ({agent.family}):{' '}
          {(agent.cause ? EXIT_LABELS[agent.cause] : agentStatusLabel(agent)).toLowerCase()}
          <p className="text-soft">{agent.message}</p>
        </Line>
      ))}
      <Link to="/agents" className="link">
        Test or reset agents
      </Link>
    </Subsection>
  );
}

function Dependencies({ run }: Props): ReactNode {
  return (
    <Subsection title="It starts from the work of">
      {run.after.map((id) => (
        <Dependency key={id} id={id} />
      ))}
    </Subsection>
  );
}

function Dependency({ id }: { id: string }): ReactNode {
  const { data: run } = useRun(id);
  return (
    <Line style={run ? runStyle(run) : STATE_STYLES.queued}>
      <TabLink runId={id} tab="timeline">
        {run?.title ?? id}
      </TabLink>{' '}
      <span className="text-soft">{run && runHeadline(run)}</span>
    </Line>
  );
}

function Spending({ run }: Props): ReactNode {
  if (run.steps.length === 0) return null;
  const costliest = run.steps.toSorted((a, b) => (b.costUsd ?? 0) - (a.costUsd ?? 0)).slice(0, MAX_CALLS);
  const open = unsettledFindings(run);
  return (
    <div className="grid gap-x-6 gap-y-4 lg:grid-cols-2">
      <Subsection title="The costliest calls">
        {costliest.map((call) => (
          <div key={call.id} className="flex max-w-md justify-between gap-4">
            <TabLink runId={run.id} tab="transcript" step={call.id}>
              {callLabel(call)} by {call.agent}
            </TabLink>
            <span className="shrink-0 text-soft tabular-nums">
              {plural(call.turns, 'turn')} · {formatUsd(call.costUsd)}
            </span>
          </div>
        ))}
      </Subsection>
      <Subsection title="What is left to do">
        {open.length === 0 && <p className="text-soft">No finding is open. The work so far is kept on the branch.</p>}
        {open.map((finding) => (
          <FindingText key={finding.id} finding={finding} runId={run.id} />
        ))}
      </Subsection>
    </div>
  );
}
