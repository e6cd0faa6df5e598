import type { AgentView } from '../views/machine.ts';
import type { Exit } from '../vocabulary.ts';
import { formatList, lowerFirst } from './format.ts';
import { EXIT_LABELS } from './labels.ts';

/** The failures that are an account's, and so take out all its agents. */
export const COVERS_ACCOUNT: Exit[] = ['quota', 'auth', 'billing'];

export interface AccountOutage extends Pick<AgentView, 'account' | 'status' | 'until' | 'message'> {
  cause: Exit;
  /** Two or more. A reset of any of them brings back all. */
  agents: [string, ...string[]];
}

/** The failures that keep several agents of one account out, each told once. */
export function accountOutagesOf(agents: AgentView[]): AccountOutage[] {
  const outages = new Map<string, AccountOutage>();
  for (const { name, account, status, cause, until, message } of agents) {
    if (status === 'ready' || cause === null || !COVERS_ACCOUNT.includes(cause)) continue;
    const key = JSON.stringify([account, cause, until]);
    const known = outages.get(key);
    if (known) known.agents.push(name);
    else outages.set(key, { account, status, cause, until, message, agents: [name] });
  }
  return [...outages.values()].filter((outage) => outage.agents.length > 1);
}

export const accountOutageSentence = ({ account, cause, agents }: AccountOutage): string =>
  `The account ${account} is out, with ${formatList(agents)}: ${lowerFirst(EXIT_LABELS[cause])}.`;
