import { AccessRole } from '@countersign/shared';
import { formatAgo } from '@countersign/shared/wording';
import { Option } from 'commander';
import type { AddCommand, Cli } from '../context.ts';
import { collect } from '../options.ts';
import { requireRepository } from '../repository.ts';

async function printLink(cli: Cli): Promise<void> {
  const { connect, findServer } = await import('../client.ts');
  const address = await findServer(cli.home, cli.env);
  // Asking the server also proves that the token is good.
  const { entries } = await connect(address).machine.settings.query({});
  const published = entries.find(({ key }) => key === 'server.publicUrl')?.value;
  const url = typeof published === 'string' ? published.replace(/\/+$/, '') : address.url;
  const signInUrl = `${url}/#token=${encodeURIComponent(address.token)}`;
  cli.report({ token: address.token, signInUrl }, (out) => out.line(signInUrl));
}

export const addToken: AddCommand = (program, cli) => {
  const token = program.command('token').description('print the sign-in link, or manage named tokens');
  token
    .command('link', { isDefault: true })
    .description('print the link that signs a browser in')
    .action(() => printLink(cli));
  token
    .command('create')
    .description('make a token, which is shown once')
    .argument('<name>', 'the name that its actions are recorded under')
    .addOption(new Option('--role <role>', 'what it may do').choices(AccessRole.options).default('operator'))
    .option(
      '--repo <dir>',
      "for the role mcp, a checkout that it may submit to; may be repeated; unless given, the current folder's",
      collect,
    )
    .action(async (name: string, { role, repo }: { role: AccessRole; repo?: string[] }) => {
      const repos = (repo ?? (role === 'mcp' ? ['.'] : undefined))?.map(requireRepository);
      const created = await (await cli.api()).tokens.create.mutate({ name, role, repos });
      cli.report(created, (out) => {
        cli.err.line(`The ${role} token "${name}"${repos ? `, for ${repos.join(', ')}` : ''}. It is not shown again.`);
        out.line(created.token);
      });
    });
  token
    .command('list')
    .description('list the named tokens')
    .action(async () => {
      const list = await (await cli.api()).tokens.list.query();
      cli.report(list, (out) => {
        if (list.tokens.length === 0) out.line('No named tokens. Make one with "countersign token create".');
        out.table(
          list.tokens.map(({ name, role, repos, createdBy, createdAt }) => [
            name,
            role,
            `made by ${createdBy} ${formatAgo(createdAt, Date.now())}`,
            repos.join(', '),
          ]),
        );
      });
    });
  token
    .command('revoke')
    .description('revoke a token, ending its sessions')
    .argument('<name>', "the token's name")
    .action(async (name: string) => {
      const revoked = await (await cli.api()).tokens.revoke.mutate({ name });
      cli.report(revoked, (out) => out.line(`Revoked "${revoked.name}".`));
    });
};
