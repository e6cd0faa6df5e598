import { z } from 'zod';
import { Duration } from '../duration.ts';
import { EngineName } from '../vocabulary.ts';
import { Count, TextList, Usd, Variables } from './fields.ts';
import { FleetSettings } from './fleet.ts';
import { HostList, NetworkSettings } from './network.ts';
import { RunSettingsLayer } from './run.ts';

export const Price = z.strictObject({
  input: z.number().min(0).describe('For input tokens.'),
  output: z.number().min(0).describe('For output tokens.'),
});
export type Price = z.infer<typeof Price>;

export const AgentSettings = z.strictObject({
  engine: EngineName.describe('The adapter that drives this agent.'),
  model: z.string().min(1).optional().describe("Unless set, the CLI's own default."),
  command: TextList.optional().describe('The executable and its leading arguments.'),
  env: Variables.optional().describe("Variables for this agent's process."),
  hosts: HostList.optional().describe('With `network`: what this agent may reach besides that list and its vendor.'),
  stateFolders: z
    .array(z.string().regex(/^~?\/[^/]/, 'expected a folder that begins with / or ~/'))
    .optional()
    .describe(
      'Where its program keeps a login and its state. In the sandbox it can write there, and no other process can look.',
    ),
  effort: z.string().min(1).optional().describe("The reasoning effort, in the CLI's own words."),
  family: z.string().min(1).optional().describe("The model's vendor."),
  concurrency: Count.optional().describe('Calls of this agent at once.'),
  account: z.string().min(1).optional().describe('Agents of one account share quota, billing and login failures.'),
  contextWindow: Count.optional().describe('Tokens, where the CLI does not say.'),
  price: Price.optional().describe('Dollars per million tokens, where the CLI reports no cost.'),
});
export type AgentSettings = z.infer<typeof AgentSettings>;

/** An agent with its defaults filled in. */
export const Agent = AgentSettings.extend({ name: z.string(), family: z.string(), account: z.string() });
export type Agent = z.infer<typeof Agent>;

export const SandboxSetting = z.enum(['auto', 'required', 'off']);
export type SandboxSetting = z.infer<typeof SandboxSetting>;

const HttpUrl = z.url({ protocol: /^https?$/ });

const NotifyTarget = z.strictObject({
  url: HttpUrl.describe('Where to post.'),
  format: z.enum(['webhook', 'slack', 'ntfy']).default('webhook'),
  secretEnv: z.string().min(1).optional().describe('The variable that holds the signing secret or access token.'),
});

/** The keys that only `config.yaml` may hold. */
export const MachineKeys = z.strictObject({
  agents: z
    .record(z.string().regex(/^[\w][\w.-]*$/, 'expected letters, digits, dots and dashes'), AgentSettings)
    .optional()
    .describe('Unless set, derived from the agent CLIs on PATH.'),
  tiers: z
    .strictObject({
      standard: TextList.optional().describe('Who writes first.'),
      complex: TextList.optional().describe('Who reviews their work, plans, and takes over on escalation.'),
    })
    .optional()
    .describe('Ordered lists of agents.'),
  adjudicators: TextList.optional().describe(
    "Who decides at the ceiling. Unless set, the complex tier, or the run's `review.reviewers`.",
  ),
  concurrency: Count.default(4).describe('Runs working at once.'),
  dailyUsd: Usd.nullable().default(null).describe('Past this spend in a day, no new call starts until the next.'),
  passEnv: TextList.default([]).describe('More variables to pass to agents and checks.'),
  heartbeat: Duration.default('5s').describe('How often a live step reports.'),
  sandbox: SandboxSetting.default('auto').describe(
    'Unless `off`, agents, setup, hooks and checks run inside bubblewrap or not at all. With `required`, no admin is offered to turn it off.',
  ),
  expose: z
    .array(z.string().regex(/^(~$|~?\/)/, 'expected a path that begins with / or ~/'))
    .default([])
    .describe('Paths that confined processes can read, although they would be hidden.'),
  network: NetworkSettings.optional().describe(
    'With this key, confined processes reach only what it allows, and nothing runs without the sandbox.',
  ),
  retention: z
    .strictObject({
      worktrees: Duration.nullable()
        .default('14d')
        .describe('Until its worktree, or an unused clean checkout or cache, is freed. `null` is never.'),
      transcripts: Duration.nullable()
        .default('90d')
        .describe('Until its briefs and transcripts are removed. `null` is never.'),
    })
    .prefault({})
    .describe('How long a run rests before it is pruned.'),
  server: z
    .strictObject({
      host: z.string().min(1).default('127.0.0.1').describe('The address to listen on.'),
      port: z.int().min(0).max(65_535).default(4717).describe('0 picks a free port.'),
      publicUrl: HttpUrl.nullable().default(null).describe('The address that browsers use, behind a proxy.'),
    })
    .prefault({}),
  github: z
    .strictObject({
      apiUrl: HttpUrl.default('https://api.github.com').describe('For GitHub Enterprise, `https://<host>/api/v3`.'),
      tokenEnv: z
        .string()
        .min(1)
        .default('GITHUB_TOKEN')
        .describe('The variable that holds the token. Without it, `gh auth token` is asked.'),
      poll: Duration.default('30s').describe('How often open pull requests and labelled issues are read.'),
      checksGrace: Duration.default('1m').describe('How long after a push checks may take to appear.'),
      intake: z
        .array(
          z.strictObject({
            repo: z.string().min(1).describe('The path of a checkout.'),
            label: z.string().min(1).describe('The label that hands an issue over.'),
          }),
        )
        .default([])
        .describe('Repositories whose open issues with this label each become a run, once.'),
    })
    .prefault({}),
  notify: z.array(NotifyTarget).default([]).describe('Where to say that a run needs someone or has ended.'),
  fleet: FleetSettings.optional().describe('With this key, steps run on workers, through Temporal. Read at the start.'),
});

/** `config.yaml`: the machine's keys, and run settings for every repository. */
export const ConfigFile = MachineKeys.extend(RunSettingsLayer.shape);
export type ConfigFile = z.infer<typeof ConfigFile>;

/** Who can be called. Every name in `tiers` and `adjudicators` is a key of `agents`. */
export interface Roster {
  agents: Record<string, Agent>;
  tiers: { standard: string[]; complex: string[] };
  /** Null where they are left to the complex tier, or to the reviewers that a run names. */
  adjudicators: string[] | null;
}

/** The settings that say how processes are confined. */
export type ConfinementSettings = Pick<MachineSettings, 'sandbox' | 'network'>;

/** The allow-list holds only in the sandbox, so with it that is as good as `required`. */
export const sandboxInEffect = ({ sandbox, network }: ConfinementSettings): SandboxSetting =>
  network ? 'required' : sandbox;

export type MachineSettings = Omit<z.infer<typeof MachineKeys>, keyof Roster> & Roster;
