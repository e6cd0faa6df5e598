import { resolve } from 'node:path';
import { DEFAULT_INSIGHT_DAYS, type Insights, type InsightsRequest, MAX_INSIGHT_DAYS } from '@countersign/shared';
import { hasFigures, headlineFigures, INSIGHT_TABLES, plural } from '@countersign/shared/wording';
import type { AddCommand, Cli } from '../context.ts';
import { wholeNumber } from '../options.ts';
import { requireRepository } from '../repository.ts';
import { headingRow, styled, type Terminal } from '../terminal.ts';

function printInsights(out: Terminal, insights: Insights): void {
  out.line(styled('bold', `${insights.repo ?? 'Every repository'}, ${insights.from} to ${insights.until}`));
  if (!hasFigures(insights)) {
    out.line('No run of this period has come to rest.');
    return;
  }
  out.table(headlineFigures(insights), '  ');
  if (insights.hints.length > 0) out.line('\n', styled('bold', 'Hints'));
  for (const { setting, text } of insights.hints) out.line('  ', styled('cyan', setting), `: ${text}`);
  for (const { title, note, headings, rows } of Object.values(INSIGHT_TABLES).map((table) => table(insights))) {
    if (rows.length === 0) continue;
    out.line('\n', styled('bold', title));
    out.table([headingRow(headings), ...rows.map(({ cells }) => cells)], '  ');
    if (note) out.line('  ', styled('dim', note));
  }
}

/**
 * Tries the path as given first, and only then looks for its repository on disk, which may be gone or on another
 * machine.
 */
async function fetchInsights(cli: Cli, { repo, ...period }: InsightsRequest): Promise<Insights> {
  const api = await cli.api();
  const insights = await api.insights.get.query({ ...period, repo: repo && resolve(repo) });
  if (insights.repo === null || insights.repositories.includes(insights.repo)) return insights;
  return api.insights.get.query({ ...period, repo: requireRepository(insights.repo) });
}

export const addInsights: AddCommand = (program, cli) => {
  program
    .command('insights')
    .description('show what each pairing of agents, round and wait cost and achieved')
    .option('--repo <folder>', 'only this repository')
    .option('--days <number>', 'the length of the period', wholeNumber(1, MAX_INSIGHT_DAYS), DEFAULT_INSIGHT_DAYS)
    .option('--until <day>', "the period's last day, such as 2027-01-31, in place of today")
    .action(async (request: InsightsRequest) => {
      const insights = await fetchInsights(cli, request);
      if (insights.uncounted > 0) cli.err.line(`Still counting ${plural(insights.uncounted, 'older run')}.`);
      cli.report(insights, (out) => printInsights(out, insights));
    });
};
