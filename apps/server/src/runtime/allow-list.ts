// The server's part in keeping the allow-list from being ignored. The runner is what enforces it.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { MachineSettings } from '@countersign/shared';
import { describeNoSandbox } from '@countersign/shared/wording';
import { z } from 'zod';
import { Refusal } from '../core/model/refusal.ts';
import { allowedHosts } from '../execution/network/presets.ts';
import type { Home } from '../home.ts';
import { readJson, writeAtomically } from '../workspace/files/json-file.ts';
import type { Machine } from './machine.ts';

/** In a fleet the steps run on workers, each of which refuses them if its own sandbox does not work. */
export function checkAllowListHolds({ settings, sandbox: { problem } }: Machine): void {
  if (!settings.network || !problem || (settings.fleet && settings.sandbox !== 'off')) return;
  throw new Refusal('conflict', describeNoSandbox({ ...problem, mayTurnOff: false }));
}

/**
 * A step keeps the list that it was launched with. So this calls `interruptSteps` if the list is new or has lost an
 * entry since the last call, which may have been an earlier server's.
 */
export function followAllowList(home: Home, { network, agents }: MachineSettings, interruptSteps: () => void): void {
  const file = join(home.runner, 'allow-list.json');
  const before = z.array(z.string()).safeParse(readJson(file)).data;
  if (!network) {
    if (before) rmSync(file);
    return;
  }
  const ofAgents = Object.values(agents).flatMap(({ name, hosts = [] }) => hosts.map((host) => `${name} ${host}`));
  const entries = [...allowedHosts(network), ...ofAgents];
  if (!before?.every((entry) => entries.includes(entry))) interruptSteps();
  mkdirSync(home.runner, { recursive: true, mode: 0o700 });
  writeAtomically(file, entries);
}
