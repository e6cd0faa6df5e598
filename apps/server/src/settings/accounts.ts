// The account of an agent that names none. One that is too wide would take a working fallback out with a spent login.
import type { AgentSettings } from '@countersign/shared';
import { engineOf } from '../engines/registry.ts';

/** Of a vendor's variables, those that choose a key, a gateway or the folder that holds the login. */
const CHOOSES_LOGIN =
  /_(KEY|TOKEN|CREDENTIALS|BASE_URL|ENDPOINT|HOME|(CONFIG|AGENT)_DIR|USE_(BEDROCK|VERTEX\w*|FOUNDRY))$/;

/** The engine's account, with the provider of a `provider/model` where the CLI serves many. */
function accountAtProvider(name: string, agent: AgentSettings): string {
  const engine = engineOf(agent);
  const servesMany = engine.cli !== null && engine.defaultFamily === null;
  const provider = servesMany ? /^([^/]+)\//.exec(agent.model ?? '')?.[1] : undefined;
  return [engine.defaultAccount(name, agent), provider].filter(Boolean).join(':');
}

/** Null if the agent's `env` leaves the CLI its usual login. */
function ownLoginOf(agent: AgentSettings): string | null {
  const variables = Object.entries(agent.env ?? {})
    .filter(([variable]) => engineOf(agent).ownsVariable(variable) && CHOOSES_LOGIN.test(variable))
    .sort(([a], [b]) => a.localeCompare(b));
  return variables.length > 0 ? JSON.stringify(variables) : null;
}

/** A login that `env` gives is named after the first of `all` that has it, since its values are secret. */
export function defaultAccountOf(name: string, agent: AgentSettings, all: [string, AgentSettings][]): string {
  const account = accountAtProvider(name, agent);
  const login = ownLoginOf(agent);
  if (login === null) return account;
  const first = all.find((other) => accountAtProvider(...other) === account && ownLoginOf(other[1]) === login);
  return `${account}:${first?.[0] ?? name}`;
}
