import { constants } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import { type CheckResult, formatCount, msToDuration } from '@countersign/shared';
import { FailureExcerpt } from '../../core/patterns/failure-excerpt.ts';
import { unlock } from '../../workspace/files/folders.ts';
import { clock } from '../clock.ts';
import { allowedVariables, namesRegistry, type Variables } from '../environment.ts';
import { MachineWatch } from '../machine-faults.ts';
import { lacksPythonTool } from '../missing-tools.ts';
import { withPinnedTools } from '../pins/pinned-tools.ts';
import type { Grants } from '../sandbox/confinement.ts';
import { type FilteredVariables, withoutUserCheckouts } from '../search-paths.ts';
import { withEditableInstallsFrom } from '../system-python.ts';
import type { JobContext } from './context.ts';
import type { RunningStep } from './step.ts';
import { asksForWatcher, WATCHER_ENDED, WatcherAlarm } from './watcher-alarm.ts';

export interface CommandOptions {
  /** How the command is shown. */
  label: string;
  env?: Variables;
  grants?: Grants;
  /** Ends the command. The default is the step's own signal. */
  signal?: AbortSignal;
  /** In place of the setting `verifyTimeout`. */
  timeoutMs?: number;
}

const MAX_LINE_BYTES = 64_000;
const CANNOT_START = [126, 127];

const timeoutNotice = (ms: number, isSetting: boolean): string =>
  `It timed out after ${msToDuration(ms)}${isSetting ? ' (the setting "verifyTimeout")' : ''}.`;

/** The environment of setup commands, hooks and checks. */
export function commandVariables(
  { launch, job }: RunningStep,
  context: JobContext,
  grants: Grants = {},
): FilteredVariables {
  const also = (name: string): boolean => grants.logins === 'registries' && namesRegistry(name, grants.ecosystem);
  const env = { ...allowedVariables(launch.env, launch.surroundings, also), CI: '1', ...job.workplace.env };
  return withoutUserCheckouts(env, context.userCheckouts);
}

/** The same without the run's settings. */
export const machineVariables = ({ launch }: RunningStep, context: JobContext): Variables =>
  withoutUserCheckouts(allowedVariables(launch.env, launch.surroundings), context.userCheckouts).variables;

/**
 * Runs a setup command, a hook or a check in the worktree, with its output going to the transcript. Throws if it fails
 * through a fault of the machine.
 */
export async function runCommand(
  step: RunningStep,
  context: JobContext,
  command: string[],
  options: CommandOptions,
): Promise<CheckResult> {
  const { workplace } = step.job;
  const { variables } = commandVariables(step, context, options.grants);
  const pinned = withPinnedTools(context.location.path, workplace, variables);
  const env = { ...withEditableInstallsFrom(context.location.path, pinned, context.userCheckouts), ...options.env };
  const excerpt = new FailureExcerpt();
  let alarm: WatcherAlarm | undefined;
  let machine: MachineWatch | undefined;
  const print = (line: string, cutBytes: number): void => {
    // A progress bar redraws its line after each carriage return. Keep only the last state, as a terminal would show.
    const seen = stripVTControlCharacters(line.slice(line.lastIndexOf('\r') + 1));
    const text = cutBytes > 0 ? `${seen}… [${formatCount(cutBytes)} more bytes were cut]` : seen;
    excerpt.add(step.scrub(text));
    step.transcript.add('output', text);
    alarm?.saw(text);
    machine?.saw(text);
  };

  step.recordCommand(options.label);
  const refusedSince = step.network?.watchRefusals();
  const began = clock.now();
  const confinement = context.confine(command, env, { ...options.grants, hasOwnTmpdir: 'TMPDIR' in workplace.env });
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
  machine = new MachineWatch(step.folders);
  let cutShort: 'timeout' | 'watcher' | undefined;
  const endFor = (why: typeof cutShort) => (): void => {
    if (!child.hasExited) cutShort ??= why;
    child.end();
  };
  const { timeoutMs = workplace.commandTimeoutMs } = options;
  const cancelTimer = clock.after(timeoutMs, endFor('timeout'));
  alarm = new WatcherAlarm(asksForWatcher(options.label, context.location.path), endFor('watcher'));
  const { code, signal } = await child.ended.finally(() => {
    cancelTimer();
    machine?.stop();
    alarm?.stop();
    alarm = undefined;
  });
  unlock(context.location.path);
  if (cutShort)
    print(
      cutShort === 'watcher' ? WATCHER_ENDED : timeoutNotice(timeoutMs, timeoutMs === workplace.commandTimeoutMs),
      0,
    );

  const exitCode = cutShort ? null : (code ?? 128 + (signal ? constants.signals[signal] : 0));
  const output = excerpt.text;
  if (exitCode !== 0 && !(options.signal ?? step.signal).aborted)
    step.stopAtFault(machine.faultBehind({ exitCode, output }));
  const isUnusable = cutShort === 'watcher' || CANNOT_START.includes(exitCode ?? 0) || lacksPythonTool(output);
  const status = exitCode === 0 ? 'passed' : isUnusable ? 'error' : 'failed';
  const durationMs = Math.round(clock.now() - began);
  const result = { command: options.label, exitCode, flaky: false, durationMs, output };
  const check: CheckResult = { ...result, status, ...(cutShort && { cutShort }) };
  return step.refusalBlame.judge(check, refusedSince?.(output) ?? []);
}

/** Runs a line of shell. Throws if the step was ended meanwhile, as the outcome then says nothing. */
export async function runShell(
  step: RunningStep,
  context: JobContext,
  line: string,
  options: Pick<CommandOptions, 'env' | 'grants' | 'timeoutMs'> = {},
): Promise<CheckResult> {
  step.signal.throwIfAborted();
  // Stderr is joined to stdout, so that their lines stay in the order in which they were written.
  const command = ['/bin/sh', '-c', `exec 2>&1; ${line}`];
  const result = await runCommand(step, context, command, { ...options, label: line });
  step.signal.throwIfAborted();
  return result;
}
