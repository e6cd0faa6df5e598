import type { Engine } from './engine.ts';

/** An engine that runs the user's own command knows nothing of its vendor, variables or files. */
export const UNKNOWN_PROGRAM: Omit<Engine, 'open'> = {
  cli: null,
  requiresCommand: true,
  takesEffort: true,
  defaultFamily: null,
  defaultAccount: (agentName) => agentName,
  ownsVariable: () => false,
  hosts: () => [],
  files: null,
};
