import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Meter } from '../accounting/meter.ts';
import type { CallContext, Engine, EngineCall } from '../engine.ts';
import { isReader, isReaderWithShell, launchOf, option } from '../launch.ts';
import { GeminiCall } from './call.ts';
import { geminiFiles, geminiHome } from './files.ts';
import { geminiHosts } from './hosts.ts';
import { payment, usesGoogleAccount } from './payment.ts';

// No approval mode is read-only: run headless, the model can leave plan mode by itself. A policy takes the tools away.
const READ_ONLY_POLICY = `[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999

[[rule]]
toolName = "*"
decision = "deny"
priority = 998
`;

const SHELL_POLICY = `
[[rule]]
toolName = "run_shell_command"
decision = "allow"
allowRedirection = true
priority = 999
`;

async function readerArguments(context: CallContext): Promise<string[]> {
  const policy = join(context.scratch, 'read-only.toml');
  await writeFile(policy, READ_ONLY_POLICY + (isReaderWithShell(context) ? SHELL_POLICY : ''));
  // `--admin-policy` outranks the user's own rules, but is ignored where the machine has an administrator's.
  return [
    '--admin-policy',
    policy,
    '--policy',
    policy,
    '--approval-mode',
    'default',
    '--allowed-mcp-server-names',
    'none',
    '--extensions',
    'none',
  ];
}

async function launch(context: CallContext): Promise<EngineCall['launch']> {
  const { agent, resume } = context.work;
  const reader = isReader(context);
  const args = [
    ...['--output-format', 'stream-json', '--skip-trust'],
    ...(reader ? await readerArguments(context) : ['--approval-mode', 'yolo']),
    ...option('--model', agent.model),
    ...option('--resume', resume?.id),
  ];
  return launchOf(context, args, {
    // Without this, Gemini CLI relaunches itself in a second process, which doubles its memory and start-up time.
    GEMINI_CLI_NO_RELAUNCH: 'true',
    ...context.env,
    // Keeps the repository's settings, hooks and MCP servers out, also where the user trusts a folder above.
    ...(reader && { GEMINI_CLI_TRUST_WORKSPACE: 'false' }),
  });
}

/** Google serves a signed-in account only under a licence, which belongs to a Cloud project. */
async function hasLogin(env: Record<string, string>): Promise<boolean> {
  const isLicensed =
    Boolean(env.GOOGLE_CLOUD_PROJECT ?? env.GOOGLE_CLOUD_PROJECT_ID) &&
    existsSync(join(geminiHome(env), 'oauth_creds.json'));
  const hasKey = Boolean(env.GEMINI_API_KEY ?? env.GOOGLE_API_KEY ?? env.GOOGLE_APPLICATION_CREDENTIALS);
  return isLicensed || (hasKey && !usesGoogleAccount(env));
}

export const gemini: Engine = {
  cli: {
    executable: 'gemini',
    label: 'Gemini CLI',
    packageName: '@google/gemini-cli',
    loginAdvice:
      'Set GEMINI_API_KEY, and choose it with /auth in "gemini". Personal Google accounts are refused; one with a Code Assist licence needs GOOGLE_CLOUD_PROJECT',
    payment,
    resuming: {
      folderVariables: ['GEMINI_CLI_HOME'],
      launch: ({ id, model }) => ({
        args: ['--resume', id, ...option('--model', model), '--skip-trust'],
        env: { GEMINI_CLI_TRUST_WORKSPACE: 'false' },
      }),
    },
    hasLogin,
    // With no setting for effort, the two differ only in name.
    defaultAgents: { gemini: {}, 'gemini-high': {} },
  },
  requiresCommand: false,
  takesEffort: false,
  defaultFamily: 'google',
  defaultAccount: () => 'gemini',
  ownsVariable: (name) =>
    /^(GEMINI_(?!CLI$|CLI_IDE_)|GOOGLE_(API_KEY$|APPLICATION_CREDENTIALS$|CLOUD_|GEMINI_|GENAI_|VERTEX_))/.test(name),
  hosts: geminiHosts,
  files: geminiFiles,
  open: async (context, host) => new GeminiCall(context, host, await Meter.open(context, host), await launch(context)),
};
