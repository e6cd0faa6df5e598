import { type AgentCall, never, type World } from '../support/index.ts';

export const INVOICE = `export function total(lines: { price: number }[]): number {
  // Summed first, so that each line is not rounded by itself.
  const sum = lines.reduce((all, line) => all + line.price, 0);
  return Math.floor(sum);
}
`;

/** A run whose writer reads a file and then works for ever. */
export function submitEndless(world: World, title: string) {
  const implement = async (call: AgentCall) => {
    await call.emit({ type: 'text', text: 'Reading the billing code first.' });
    await call.spend({ costUsd: 0.42 });
    await call.emit({ type: 'tool', name: 'read', summary: 'src/billing.ts' });
    return never();
  };
  return world.submit({ title }, { implement });
}

/** A run that ends at its ceiling, with a disputed finding and an adjudicator's rejection. */
export async function submitDisputed(world: World, title: string) {
  const finding = { text: 'Cents are dropped', file: 'src/invoice.ts', line: 4, criterion: 'AC-1' };
  const run = await world.submit(
    {
      title,
      acceptance: ['Totals keep their cents'],
      settings: { verify: ['echo all good'], review: { policy: 'diff_only', rounds: 2, escalate: false } },
    },
    {
      async implement(call) {
        await call.spend({ costUsd: 0.2, contextTokens: 30_000, contextWindow: 200_000 });
        await call.write('src/invoice.ts', INVOICE);
      },
      async rework(call) {
        await call.change();
        return { status: 'done', replies: [{ id: 'F-1', action: 'disputed', note: 'Prices are whole cents already' }] };
      },
      review: (call) =>
        call.nth > 2
          ? call.approval()
          : { verdict: 'changes_required', findings: call.nth === 1 ? [{ severity: 'important', ...finding }] : [] },
      adjudicate: (call) => call.ruling('rejected', 'Prices are in dollars here.'),
    },
  );
  await run.reach('review_ceiling');
  return run;
}
