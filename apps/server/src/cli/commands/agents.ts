import type { AgentStatus, AgentView } from '@countersign/shared';
import {
  agentStatusLabel,
  clip,
  EXIT_LABELS,
  failedItsTest,
  formatElapsed,
  formatSpan,
  formatUsd,
  oneLine,
} from '@countersign/shared/wording';
import { type AddCommand, EXIT } from '../context.ts';
import { printQuoted } from '../quoted.ts';
import { type Style, styled, type Terminal, type Text } from '../terminal.ts';

const HEADINGS = ['AGENT', 'ENGINE', 'MODEL', 'SERVES AS', 'WORKING', 'STATUS', ''];
const STATUS_STYLES: Record<AgentStatus, Style> = { ready: 'green', cooling_down: 'yellow', unavailable: 'red' };

function row(agent: AgentView): Text[] {
  const remaining = agent.until ? ` for ${formatSpan(Date.parse(agent.until) - Date.now())}` : '';
  return [
    agent.name,
    agent.engine,
    [agent.model ?? 'default', agent.effort].filter(Boolean).join(', '),
    [...agent.tiers, ...(agent.adjudicator ? ['adjudicator'] : [])].join(', '),
    `${agent.working}${agent.concurrency ? ` of ${agent.concurrency}` : ''}`,
    styled(failedItsTest(agent) ? 'yellow' : STATUS_STYLES[agent.status], `${agentStatusLabel(agent)}${remaining}`),
    clip(oneLine([agent.cause && EXIT_LABELS[agent.cause], agent.message].filter(Boolean).join(': ')), 80),
  ];
}

function printAgents(out: Terminal, agents: AgentView[]): void {
  if (agents.length === 0) out.line('No agents. "countersign doctor" says how to add one.');
  else out.table([HEADINGS.map((heading) => styled('dim', heading)), ...agents.map(row)]);
}

export const addAgents: AddCommand = (program, cli) => {
  const agents = program.command('agents').description('list, reset and test the agents');
  agents
    .command('list', { isDefault: true })
    .description('list the agents and their health')
    .action(async () => {
      const roster = await (await cli.api()).agents.list.query();
      cli.report(roster, (out) => printAgents(out, roster.agents));
    });
  agents
    .command('reset')
    .description('put an agent back to work, and release the runs that it holds')
    .argument('<name>', "the agent's name")
    .action(async (name: string) => {
      const agent = await (await cli.api()).agents.reset.mutate({ name });
      cli.report(agent, (out) => printAgents(out, [agent]));
    });
  agents
    .command('test')
    .description('make one small real call to an agent')
    .argument('<name>', "the agent's name")
    .action(async (name: string) => {
      const test = await (await cli.api()).agents.test.mutate({ name });
      if (test.exit !== 'completed') cli.exitCode = EXIT.failed;
      cli.report(test, (out) => {
        out.line(`${EXIT_LABELS[test.exit]} after ${formatElapsed(test.durationMs)}, cost ${formatUsd(test.costUsd)}`);
        printQuoted(out, test.message);
      });
    });
};
