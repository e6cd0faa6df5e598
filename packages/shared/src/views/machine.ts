import { z } from 'zod';
import { SandboxSetting } from '../settings/machine.ts';
import { RunSettings } from '../settings/run.ts';
import { EngineName, Exit, Tier, Time } from '../vocabulary.ts';
import { NoSandbox } from './sandbox.ts';

export const AgentStatus = z.enum(['ready', 'cooling_down', 'unavailable']);
export type AgentStatus = z.infer<typeof AgentStatus>;

export const AgentView = z.object({
  name: z.string(),
  status: AgentStatus,
  until: Time.nullable(),
  cause: Exit.nullable().describe('Why it is out. With the status `ready`, how its last test failed.'),
  message: z.string().nullable().describe("The provider's words."),
  engine: EngineName,
  model: z.string().nullable(),
  effort: z.string().nullable(),
  family: z.string(),
  account: z.string(),
  tiers: z.array(Tier),
  adjudicator: z.boolean(),
  working: z.int(),
  concurrency: z.int().nullable(),
});
export type AgentView = z.infer<typeof AgentView>;

export const AgentTest = z.object({
  exit: Exit,
  message: z.string(),
  durationMs: z.number(),
  costUsd: z.number().nullable(),
});
export type AgentTest = z.infer<typeof AgentTest>;

/** Something on the server's machine that holds runs up for now. */
export const Trouble = z.object({ subject: z.enum(['database', 'runner']), detail: z.string(), cure: z.string() });
export type Trouble = z.infer<typeof Trouble>;

export const Overview = z.object({
  needsOperator: z.int(),
  working: z.int(),
  slots: z.int(),
  queued: z.int(),
  intakePaused: z.boolean(),
  sandbox: SandboxSetting,
  noSandbox: NoSandbox.nullable().describe('Set while nothing can run on this machine for want of a sandbox.'),
  troubles: z.array(Trouble).describe('What holds runs up now. They go on by themselves once it is gone.'),
  spentTodayUsd: z.number().describe('The sum of the known costs.'),
  spentTodayPartial: z.boolean().describe("Some of the day's cost is unknown."),
  assumedTodayUsd: z.number().describe('What `dailyUsd` counts besides, for tokens with no known price.'),
  dailyUsd: z.number().nullable(),
  agents: z.array(AgentView),
});
export type Overview = z.infer<typeof Overview>;

/** One line of `countersign doctor`. */
export const Diagnosis = z.object({
  subject: z.string().describe('Such as git, claude, settings, sandbox or disk.'),
  status: z.enum(['ok', 'warning', 'fault']),
  detail: z.string(),
  cure: z.string().nullable(),
  version: z.string().nullable(),
  agents: z.array(z.string()).optional().describe('With an agent CLI as the subject: the agents that run it.'),
  payment: z
    .object({ agents: z.array(z.string()), means: z.string() })
    .optional()
    .describe('With the subject `payment`: what these agents pay with.'),
});
export type Diagnosis = z.infer<typeof Diagnosis>;

export const SettingSource = z.enum(['default', 'detected', 'config', 'repository', 'request']);
export type SettingSource = z.infer<typeof SettingSource>;

export const SettingsView = z.object({
  run: RunSettings,
  entries: z
    .array(z.object({ key: z.string(), value: z.unknown(), source: SettingSource, machine: z.boolean() }))
    .describe('Every effective value by its dotted key, with the values of `env` hidden.'),
  configFile: z.string(),
  repositoryFile: z.string().nullable(),
});
export type SettingsView = z.infer<typeof SettingsView>;
