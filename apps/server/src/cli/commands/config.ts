import { basename, join, resolve } from 'node:path';
import type { SettingsView } from '@countersign/shared';
import { Refusal } from '../../core/model/refusal.ts';
import type { SettingsDescription } from '../../settings/describe.ts';
import type { AddCommand, Cli } from '../context.ts';
import { enclosingRepository, requireRepository } from '../repository.ts';
import { styled, type Terminal } from '../terminal.ts';

interface ConfigOptions {
  file?: string;
  repo?: string;
}

async function describeChosenFiles(cli: Cli, options: ConfigOptions): Promise<SettingsDescription> {
  const { describeFiles } = await import('../../settings/describe.ts');
  const { REPOSITORY_FILE, readSettingsText } = await import('../../settings/files.ts');
  const { subfolderOf } = await import('../../settings/subfolder.ts');
  const repo = options.repo ? requireRepository(options.repo) : enclosingRepository('.');
  const folder = repo ? subfolderOf(repo, options.repo ?? '.') : undefined;
  if (options.file === undefined) return describeFiles(cli.home.config, repo, cli.env, folder);
  const file = resolve(options.file);
  if ((await readSettingsText(file)) === null) throw new Refusal('not_found', `There is no file ${file}.`);
  return basename(file) === REPOSITORY_FILE
    ? describeFiles(cli.home.config, join(file, '..'), cli.env)
    : describeFiles(file, repo, cli.env, folder);
}

function printSettings(out: Terminal, { entries, configFile, repositoryFile }: SettingsView): void {
  out.table(
    entries.map(({ key, value, source }) => [
      key,
      styled(source === 'default' ? 'dim' : 'cyan', source),
      typeof value === 'string' ? value : JSON.stringify(value),
    ]),
  );
  out.line(styled('dim', `\nconfig: ${configFile}${repositoryFile ? `\nrepository: ${repositoryFile}` : ''}`));
}

export const addConfig: AddCommand = (program, cli) => {
  program
    .command('config')
    .description('check the settings and print each effective value with its source; needs no server')
    .option('--file <path>', "read this in place of config.yaml, or of the repository's file if named countersign.yaml")
    .option('--repo <dir>', "the repository; unless given, the current folder's")
    .action(async (options: ConfigOptions) => {
      const { view, effective } = await describeChosenFiles(cli, options);
      cli.report(effective, (out) => printSettings(out, view));
    });
};
