import { type ConfinementSettings, type SandboxProblem, sandboxInEffect } from '@countersign/shared';
import type { Logger } from 'pino';
import { sandboxProblem } from '../../execution/sandbox/availability.ts';
import type { Machine } from '../machine.ts';

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 300_000;
/** Runs that wait for the sandbox try it at once, so one that goes unrefused for this long was cured. */
const CURED_AFTER_MS = 60_000;

/** The settings that decide whether the sandbox works, in a form that can be compared. */
const demandsOf = ({ sandbox, network }: ConfinementSettings): string => `${sandbox} ${network !== undefined}`;

export interface SandboxWatchParts {
  machine: Machine;
  env: NodeJS.ProcessEnv;
  refreshConfig(): Promise<unknown>;
  /** Called when `machine.sandbox` has changed. */
  changed(): void;
  log: Logger;
}

/** Knows whether this machine's sandbox works. While it does not, this notices when it is mended or turned off. */
export class SandboxWatch {
  private checkedDemands: string | null = null;
  private pauseMs = FIRST_PAUSE_MS;
  private timer: NodeJS.Timeout | undefined;
  private lastComplaint = '';
  private isStopped = false;

  constructor(private readonly parts: SandboxWatchParts) {}

  /** Looks again, unless all was well under the same settings. */
  async check(): Promise<void> {
    const { machine, env } = this.parts;
    const demands = demandsOf(machine.settings);
    if (demands === this.checkedDemands && !machine.sandbox.problem) return;
    const problem = await sandboxProblem(machine.settings, env);
    // Whoever changed the setting meanwhile has begun a check of their own.
    if (demands !== demandsOf(machine.settings)) return;
    this.checkedDemands = demands;
    this.update(problem);
  }

  /** The runner has refused a step. It is believed, so that the step is tried again even after a passing failure. */
  noteRefusal(problem: SandboxProblem): void {
    const { machine } = this.parts;
    if (problem.worker !== null || machine.sandbox.problem || sandboxInEffect(machine.settings) === 'off') return;
    // If the sandbox works for the server and not for the runner, runs must not try again and again.
    const wasCured = machine.clock.now() - machine.sandbox.usableSince > CURED_AFTER_MS;
    this.pauseMs = wasCured ? FIRST_PAUSE_MS : Math.min(this.pauseMs * 2, LONGEST_PAUSE_MS);
    this.update(problem);
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private update(problem: SandboxProblem | null): void {
    const { machine, changed } = this.parts;
    if (this.isStopped) return;
    if (problem) this.checkLater();
    if (problem && JSON.stringify(problem) === JSON.stringify(machine.sandbox.problem)) return;
    machine.sandbox = { problem, usableSince: problem ? machine.sandbox.usableSince : machine.clock.now() };
    changed();
  }

  private checkLater(): void {
    clearTimeout(this.timer);
    if (!this.isStopped) this.timer = setTimeout(() => this.checkAgain(), this.pauseMs).unref();
  }

  /** The settings are read too, as the user may turn the sandbox off by hand. A refresh ends in a `check`. */
  private checkAgain(): void {
    const { refreshConfig, log } = this.parts;
    refreshConfig().catch((error: Error) => {
      if (error.message !== this.lastComplaint) log.warn({ err: error }, 'The sandbox could not be checked again');
      this.lastComplaint = error.message;
      this.checkLater();
    });
  }
}
