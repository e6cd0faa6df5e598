import type { DigestRequest } from '@countersign/shared';
import { Option } from 'commander';
import type { AddCommand } from '../context.ts';
import { printDigest } from '../text/digest.ts';

export const addDigest: AddCommand = (program, cli) => {
  program
    .command('digest')
    .description('show what needs you, what is ready and what has landed, each with its command')
    .option('--batch <name>', 'only the runs of this batch, since it began')
    .addOption(
      new Option('--since <duration>', 'how far back to look for what has ended; unless given, 24h').conflicts('batch'),
    )
    .action(async (request: DigestRequest) => {
      const digest = await (await cli.api()).digest.get.query(request);
      cli.report(digest, (out) => printDigest(out, digest, Date.now()));
    });
};
