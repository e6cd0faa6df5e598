import type { Agent, Diagnosis } from '@countersign/shared';
import { CAUTIOUS_PRICE_TEXT, howToGivePrice } from '@countersign/shared/wording';
import { loadPriceTable } from '../engines/accounting/price-table.ts';
import { NO_TOKENS } from '../engines/accounting/tokens.ts';
import { without } from '../execution/environment.ts';
import { meansOfPayment, type Payer, strayKeys, withheldNotice } from '../execution/payment.ts';
import { ok, warning } from './results.ts';

/** Says how each agent pays, in one line for all that pay alike. */
export async function diagnosePayment(payers: Payer[]): Promise<Diagnosis[]> {
  const alike = new Map<string, { agents: string[]; means: string }>();
  const unanswered: Diagnosis[] = [];
  for (const payer of payers) {
    const { name } = payer.agent;
    try {
      const stray = await strayKeys(payer);
      const means = (await meansOfPayment({ ...payer, env: without(payer.env, stray) })) ?? 'what its own settings say';
      const detail = `paid with ${means}.${stray.length > 0 ? ` ${withheldNotice(stray)}` : ''}`;
      alike.set(detail, { means, agents: [...(alike.get(detail)?.agents ?? []), name] });
    } catch (error) {
      const cure = `"countersign agents test ${name}" makes a real call.`;
      unanswered.push(warning('payment', `How ${name} pays cannot be told: ${(error as Error).message}`, cure));
    }
  }
  const answered = [...alike].map(([detail, payment]) => ({
    ...ok('payment', `${payment.agents.join(', ')}: ${detail}`),
    payment,
  }));
  return [...answered, ...unanswered];
}

/** An agent that names no model is left out, as only a call shows which one its CLI picks. */
export async function diagnosePrices(agents: Agent[]): Promise<Diagnosis[]> {
  const table = await loadPriceTable();
  const unpriced = agents
    .filter(({ model, price }) => model && !price && table.cost(model, NO_TOKENS, 1) === null)
    .map(({ name }) => name);
  if (unpriced.length === 0) return [];
  const detail = `No price is known for ${unpriced.join(', ')}. Unless the CLI reports a cost, limits count its tokens at ${CAUTIOUS_PRICE_TEXT}.`;
  return [warning('prices', detail, howToGivePrice(unpriced))];
}
