import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Refusal } from '../../core/model/refusal.ts';
import type { AddCommand } from '../context.ts';
import { requireRepository } from '../repository.ts';

export const addInit: AddCommand = (program, cli) => {
  program
    .command('init')
    .description("write a commented countersign.yaml with the repository's setup and checks; needs no server")
    .option('--repo <dir>', "the repository; unless given, the current folder's")
    .option('--force', 'replace the file if there is one')
    .action(async (options: { repo?: string; force?: boolean }) => {
      const { detectCommands } = await import('../../settings/detect/commands.ts');
      const { REPOSITORY_FILE } = await import('../../settings/files.ts');
      const { starterFile } = await import('../../settings/starter-file.ts');
      const repo = requireRepository(options.repo ?? '.');
      const file = join(repo, REPOSITORY_FILE);
      const { detected } = detectCommands(repo);
      await writeFile(file, starterFile(detected), { flag: options.force ? 'w' : 'wx' }).catch(
        ({ code, message }: NodeJS.ErrnoException) => {
          if (code === 'EEXIST') throw new Refusal('conflict', `${file} already exists. Add --force to replace it.`);
          throw new Refusal('invalid', `Cannot write ${file}: ${message}`);
        },
      );
      cli.report({ file, ...detected }, (out) => {
        out.line(`Wrote ${file}`);
        out.line(`  Setup:  ${detected.setup?.join('; ') ?? 'none found'}`);
        out.line(`  Checks: ${detected.verify?.join('; ') ?? 'none found; add yours under "verify"'}`);
        out.line('  Merges: one commit for each run, whose branch is then deleted');
      });
    });
};
