import { z } from 'zod';

/** Why a machine has no working sandbox, and what mends that there. */
export const SandboxProblem = z.object({
  cause: z.string(),
  cure: z.string(),
  command: z.string().nullable().describe('The command that `cure` speaks of, if there is one for this system.'),
  worker: z.string().nullable().describe("The worker that lacks it. Null for the server's own machine."),
});
export type SandboxProblem = z.infer<typeof SandboxProblem>;

export const NoSandbox = SandboxProblem.extend({
  mayTurnOff: z.boolean().describe('False with `sandbox: required` or `network`.'),
});
export type NoSandbox = z.infer<typeof NoSandbox>;
