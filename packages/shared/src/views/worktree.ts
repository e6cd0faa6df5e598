import { z } from 'zod';

export const ResumeCommand = z.object({
  agent: z.string(),
  command: z.string().describe("For a POSIX shell on the server's machine. It runs outside the sandbox."),
  variables: z.array(z.string()).describe("Names from the agent's `env` that the command leaves out."),
  warning: z.string().optional().describe('Set if the command would run code that is in the worktree.'),
});
export type ResumeCommand = z.infer<typeof ResumeCommand>;

export const WorktreeView = z.object({
  status: z
    .enum(['present', 'in_use', 'restoring', 'freed', 'unavailable'])
    .describe('`in_use` while a step of the run is live. A `freed` one can be restored.'),
  path: z.string().nullable().describe("On the server's machine. Null unless the files are there."),
  note: z.string().nullable().describe('Why it is unavailable, or what went wrong when it was restored.'),
  inCheckout: z
    .object({ start: z.string(), finish: z.string() })
    .nullable()
    .describe(
      "In a fleet, once the run is taken over: the commands that enter and leave its branch, on the server's machine.",
    ),
  resume: ResumeCommand.nullable().describe(
    "Resumes the writer's conversation. Only for operators, once the run is taken over and its steps have ended.",
  ),
});
export type WorktreeView = z.infer<typeof WorktreeView>;
