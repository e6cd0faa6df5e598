import type { Diagnosis } from '@countersign/shared';
import { type AddCommand, EXIT } from '../context.ts';
import { enclosingRepository } from '../repository.ts';
import { type Style, styled, type Text } from '../terminal.ts';

const STYLES: Record<Diagnosis['status'], Style> = { ok: 'green', warning: 'yellow', fault: 'red' };

function rows({ status, subject, detail, cure }: Diagnosis): Text[][] {
  const [first = '', ...more] = detail.split('\n');
  const further = [...more, ...(cure ? [styled('cyan', `→ ${cure}`)] : [])];
  return [[styled(STYLES[status], status), subject, first], ...further.map((text) => ['', '', text])];
}

export const addDoctor: AddCommand = (program, cli) => {
  program
    .command('doctor')
    .description('check git, the agent CLIs, the settings, the sandbox and the disk; needs no server')
    .action(async () => {
      const { diagnose } = await import('../../diagnosis/diagnose.ts');
      const { subfolderOf } = await import('../../settings/subfolder.ts');
      const repo = enclosingRepository('.');
      const diagnoses = await diagnose(cli.home, cli.env, repo, repo ? subfolderOf(repo, '.') : undefined);
      if (diagnoses.some(({ status }) => status === 'fault')) cli.exitCode = EXIT.failed;
      cli.report({ diagnoses }, (out) => out.table(diagnoses.flatMap(rows)));
    });
};
