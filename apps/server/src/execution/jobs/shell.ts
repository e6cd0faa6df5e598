import { constants } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { type CheckResult, msToDuration } from '@countersign/shared';
import { FailureExcerpt } from '../../core/model/failure-excerpt.ts';
import { clock } from '../clock.ts';
import { allowedVariables, namesRegistry, type Variables } from '../environment.ts';
import type { Grants } from '../sandbox/confinement.ts';
import { type FilteredVariables, withoutUserCheckouts } from '../search-paths.ts';
import { withEditableInstallsFrom } from '../system-python.ts';
import { thousands } from '../transcript.ts';
import type { JobContext } from './context.ts';
import type { RunningStep } from './step.ts';

export interface CommandOptions {
  /** How the command is shown. */
  label: string;
  env?: Variables;
  grants?: Grants;
  /** Ends the command. The default is the step's own signal. */
  signal?: AbortSignal;
}

export interface CommandEnd extends CheckResult {
  timedOut: boolean;
}

const MAX_LINE_BYTES = 64_000;
const CANNOT_START = [126, 127];

/** The environment of setup commands, hooks and checks. */
export function commandVariables(
  { launch, job }: RunningStep,
  context: JobContext,
  grants: Grants = {},
): FilteredVariables {
  const also = grants.logins === 'registries' ? namesRegistry : undefined;
  const env = { ...allowedVariables(launch.env, launch.surroundings, also), CI: '1', ...job.workplace.env };
  return withoutUserCheckouts(env, context.userCheckouts);
}

/** Runs a setup command, a hook or a check in the worktree, with its output going to the transcript. */
export async function runCommand(
  step: RunningStep,
  context: JobContext,
  command: string[],
  options: CommandOptions,
): Promise<CommandEnd> {
  const { workplace } = step.job;
  const { variables } = commandVariables(step, context, options.grants);
  const env = { ...withEditableInstallsFrom(context.location.path, variables, context.userCheckouts), ...options.env };
  const excerpt = new FailureExcerpt();
  const print = (line: string, cutBytes: number): void => {
    // A progress bar redraws its line after each carriage return. Keep only the last state, as a terminal would show.
    const seen = stripVTControlCharacters(line.slice(line.lastIndexOf('\r') + 1));
    const text = cutBytes > 0 ? `${seen}… [${thousands(cutBytes)} more bytes were cut]` : seen;
    excerpt.add(step.scrub(text));
    step.transcript.add('output', text);
  };

  step.recordCommand(options.label);
  const began = clock.now();
  const confinement = context.confine(command, env, options.grants);
  const child = await step.spawn(
    {
      command,
      confinement,
      env,
      cwd: context.location.path,
      maxLineBytes: MAX_LINE_BYTES,
      stdout: print,
      stderr: print,
    },
    options.signal ?? step.signal,
  );
  child.endInput();
  let timedOut = false;
  const cancelTimer = clock.after(workplace.commandTimeoutMs, () => {
    timedOut = !child.hasExited;
    child.end();
  });
  const { code, signal } = await child.ended.finally(cancelTimer);
  if (timedOut)
    print(`It timed out after ${msToDuration(workplace.commandTimeoutMs)} (the setting "verifyTimeout").`, 0);

  const exitCode = timedOut ? null : (code ?? 128 + (signal ? constants.signals[signal] : 0));
  const status = exitCode === 0 ? 'passed' : CANNOT_START.includes(exitCode ?? 0) ? 'error' : 'failed';
  const durationMs = Math.round(clock.now() - began);
  return { command: options.label, status, exitCode, flaky: false, durationMs, output: excerpt.text, timedOut };
}

/** Runs a line of shell. Throws if the step was ended meanwhile, as the outcome then says nothing. */
export async function runShell(
  step: RunningStep,
  context: JobContext,
  line: string,
  options: Pick<CommandOptions, 'env' | 'grants'> = {},
): Promise<CheckResult> {
  step.signal.throwIfAborted();
  // Stderr is joined to stdout, so that their lines stay in the order in which they were written.
  const command = ['/bin/sh', '-c', `exec 2>&1; ${line}`];
  const { timedOut: _, ...result } = await runCommand(step, context, command, { ...options, label: line });
  step.signal.throwIfAborted();
  return result;
}
