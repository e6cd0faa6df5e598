import type { MachineSettings } from '@countersign/shared';
import type { Logger } from 'pino';
import { Refusal } from '../core/model/refusal.ts';
import type { Forge } from './forge.ts';

export interface ForgeOpening {
  env: NodeJS.ProcessEnv;
  log: Logger;
  settings(): MachineSettings['github'];
}

export function openForge(_: ForgeOpening): Forge {
  const refuse = async (): Promise<never> => {
    throw new Refusal('invalid', 'This version cannot deliver pull requests.');
  };
  return { startingPoint: refuse, publish: refuse, inspect: refuse, merge: refuse, close: refuse };
}
