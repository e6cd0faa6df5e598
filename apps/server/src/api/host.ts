import type { AgentView, Diagnosis, MachineSettings, SettingsView } from '@countersign/shared';
import { launchDemo } from '../demo/launch.ts';
import { diagnose } from '../diagnosis/diagnose.ts';
import { agentWarnings } from '../diagnosis/readiness.ts';
import type { Home } from '../home.ts';
import { describeSettings } from '../settings/describe.ts';
import type { Host } from './context.ts';

export class LocalHost implements Host {
  #diagnosis: Promise<Diagnosis[]> | undefined;
  #demo: ReturnType<typeof launchDemo> | undefined;

  constructor(
    private readonly home: Home,
    private readonly env: NodeJS.ProcessEnv,
    readonly shutDown: Host['shutDown'],
  ) {}

  settings(repo: string | null, folder?: string): Promise<SettingsView> {
    return describeSettings(this.home, this.env, repo, folder);
  }

  /** A diagnosis starts every agent CLI, so callers share one that is already under way. */
  diagnose(): Promise<Diagnosis[]> {
    this.#diagnosis ??= diagnose(this.home, this.env).finally(() => {
      this.#diagnosis = undefined;
    });
    return this.#diagnosis;
  }

  agentWarnings(machine: MachineSettings, agents: AgentView[], isFleet: boolean): Promise<string[]> {
    return agentWarnings(machine, agents, this.env, isFleet);
  }

  async startDemo(): Promise<string> {
    const earlier = this.#demo;
    if ((await earlier)?.hasEnded() && this.#demo === earlier) this.#demo = undefined;
    this.#demo ??= launchDemo(this.env).catch((error: unknown) => {
      this.#demo = undefined;
      throw error;
    });
    return (await this.#demo).signInUrl;
  }

  async stopDemo(): Promise<void> {
    // A demo that failed to start has told its caller so, and left nothing to stop.
    const demo = await this.#demo?.catch(() => undefined);
    await demo?.stop();
  }
}
