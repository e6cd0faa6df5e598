import { resolve } from 'node:path';
import type { AddCommand } from '../context.ts';

export const addBackup: AddCommand = (program, cli) => {
  program
    .command('backup')
    .description('copy the database to a new file, also while the server runs')
    .argument('<file>', 'where to write the copy')
    .action(async (path: string) => {
      const { backUpDatabase } = await import('../../store/backup.ts');
      const file = resolve(path);
      backUpDatabase(cli.home, file);
      cli.report({ file }, (out) => out.line(`Wrote ${file}`));
    });
};
