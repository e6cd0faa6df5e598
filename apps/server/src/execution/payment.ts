// Which account an agent's calls are billed to.

import type { Agent } from '@countersign/shared';
import type { AskCli, PaymentRules } from '../engines/engine.ts';
import { cliOf } from '../engines/registry.ts';
import type { Variables } from './environment.ts';
import { without } from './environment.ts';

/** An agent on the machine where it runs. */
export interface Payer {
  agent: Agent;
  /** All that its process would get, with the agent's own `env`. */
  env: Variables;
  passEnv: string[];
  /** Runs the agent's command with these variables. */
  askWith(env: Variables): AskCli;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

const keysIn = (env: Variables, { keys }: PaymentRules): string[] =>
  Object.keys(env).filter((name) => env[name] && keys.test(name));

function findLogin({ agent, env, askWith }: Payer, rules: PaymentRules): Promise<string | null> {
  const keyless = without(env, keysIn(env, rules));
  const ask: AskCli = async (...args) => {
    const answer = await askWith(keyless)(...args);
    // To take silence for "no login" would bill the key.
    if (answer.timedOut) throw new Error(`${agent.name} did not say in time whether it has a login.`);
    return answer;
  };
  return rules.findLogin(keyless, ask, agent);
}

/**
 * A key beside a gateway's address is that gateway's, which without it would be sent the login. The exception is a
 * proxy on this machine that a setting names: the key did not come with its address, and the login stays here.
 */
function keysAreForGateway({ agent, env }: Payer, rules: PaymentRules): boolean {
  const gateway = rules.gateway(env);
  if (gateway === null) return false;
  const isInherited = Object.values(without(env, Object.keys(agent.env ?? {}))).includes(gateway);
  return isInherited || !LOOPBACK.test(URL.parse(gateway)?.hostname ?? '');
}

/** The keys that the agent must not get: its CLI has a login, and no setting names them. */
export async function strayKeys(payer: Payer): Promise<string[]> {
  const { agent, env, passEnv } = payer;
  const rules = cliOf(agent)?.payment;
  if (!rules) return [];
  const inherited = keysIn(without(env, [...passEnv, ...Object.keys(agent.env ?? {})]), rules);
  if (inherited.length === 0) return [];
  const named = rules.variablesInSettings(env);
  const stray = inherited.filter((name) => !named.includes(name));
  if (stray.length === 0 || keysAreForGateway(payer, rules)) return [];
  return (await findLogin(payer, rules)) === null ? [] : stray;
}

export function withheldNotice(keys: string[]): string {
  const [is, it] = keys.length > 1 ? ['are', 'a key'] : ['is', 'the key'];
  return `${keys.join(' and ')} ${is} withheld, as the CLI has a login of its own. To pay with ${it}, name it in passEnv.`;
}

/** What pays, as in "the Claude subscription", for a payer whose stray keys are gone. Null if that cannot be seen. */
export async function meansOfPayment(payer: Payer): Promise<string | null> {
  const { agent, env } = payer;
  const rules = cliOf(agent)?.payment;
  if (!rules) return null;
  const billed = (keys: string[]): string | null =>
    keys.length > 0 ? `${keys.join(' or ')}, billed by the token` : null;
  const preferred = rules.keysBeforeLogin.filter((name) => env[name]).slice(0, 1);
  const means = billed(preferred) ?? (await findLogin(payer, rules)) ?? billed(keysIn(env, rules));
  const host = URL.parse(rules.gateway(env) ?? '')?.host;
  return means && host ? `${means}, through ${host}` : means;
}
