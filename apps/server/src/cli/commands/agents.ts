import type { AgentStatus, AgentView } from '@countersign/shared';
import {
  accountOutageSentence,
  accountOutagesOf,
  agentStatusLabel,
  clip,
  EXIT_LABELS,
  failedItsTest,
  formatElapsed,
  formatSpan,
  formatUsd,
  oneLine,
  shellWord,
} from '@countersign/shared/wording';
import { type AddCommand, EXIT } from '../context.ts';
import { printQuoted } from '../quoted.ts';
import { headingRow, type Style, styled, type Terminal, type Text } from '../terminal.ts';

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
  else out.table([headingRow(HEADINGS), ...agents.map(row)]);
  for (const outage of accountOutagesOf(agents).filter(({ status }) => status === 'unavailable')) {
    out.line();
    out.line(accountOutageSentence(outage), ' Once that is mended:');
    out.line(`  countersign agents reset ${shellWord(outage.agents[0])}`);
  }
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
    .description('put an agent and the rest of its account back to work, and release the runs that they hold')
    .argument('<name>', 'the name of an agent or an account')
    .action(async (name: string) => {
      const api = await cli.api();
      const agent = await api.agents.reset.mutate({ name });
      const ofAccount = (await api.agents.list.query()).agents.filter(({ account }) => account === agent.account);
      cli.report(agent, (out) => printAgents(out, ofAccount));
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
