import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Refusal } from '../../core/model/refusal.ts';
import { type AddCommand, type Cli, EXIT, UsageError } from '../context.ts';
import { RUN_ARGUMENT } from '../options.ts';
import { waitWhileWorktreeIs } from '../worktree.ts';

function editorOf({ env }: Cli, given: string | true): string {
  const editor = given === true ? env.VISUAL || env.EDITOR : given;
  if (!editor) throw new UsageError('Neither VISUAL nor EDITOR is set. Name the editor, as in --editor code.');
  return editor;
}

/** As in git, the editor is a shell command, and the path is its last argument. */
async function edit(cli: Cli, editor: string, path: string): Promise<void> {
  const child = spawn('/bin/sh', ['-c', `${editor} "$@"`, 'sh', path], { cwd: path, env: cli.env, stdio: 'inherit' });
  const [code] = await once(child, 'exit');
  if (code !== 0) cli.exitCode = EXIT.failed;
}

export const addOpen: AddCommand = (program, cli) => {
  program
    .command('open')
    .description("print the path of a run's worktree, restoring it if it was freed")
    .argument(...RUN_ARGUMENT)
    .option('--editor [command]', 'open it in this editor; unless given, $VISUAL or $EDITOR')
    .action(async (id: string, options: { editor?: string | true }) => {
      const editor = options.editor === undefined ? null : editorOf(cli, options.editor);
      await (await cli.api()).runs.open.mutate({ id });
      const view = await waitWhileWorktreeIs(cli, id, ['restoring']);
      const { path, note, status } = view;
      if (path === null) throw new Refusal('conflict', note ?? 'The worktree was freed again.');
      if (note) cli.warn(note);
      if (status === 'in_use')
        cli.err.line(`The run is at work. To change files yourself: countersign take-over ${id}`);
      cli.report(view, (out) => out.line(path));
      if (editor) await edit(cli, editor, path);
    });
};
