import { Meter } from '../accounting/meter.ts';
import { CLI_RETRIES } from '../base-call.ts';
import type { CallContext, Engine, EngineCall } from '../engine.ts';
import { isReader, isReaderWithShell, launchOf, option } from '../launch.ts';
import { ClaudeCall } from './call.ts';
import { claudeFiles } from './files.ts';
import { claudeHosts } from './hosts.ts';
import { payment } from './payment.ts';
import { schemaArgument } from './schema.ts';

const STREAMS =
  '-p --verbose --input-format stream-json --output-format stream-json --include-partial-messages --replay-user-messages';
// Claude Code refuses `--dangerously-skip-permissions` when it runs as root.
// The prompt tool would also bring the tools that need a person, which are taken away again.
const WRITER =
  '--permission-mode acceptEdits --allowedTools Bash --permission-prompt-tool stdio --disallowedTools AskUserQuestion,EnterPlanMode,ExitPlanMode';
const READER = '--permission-mode dontAsk --setting-sources user --strict-mcp-config';
// Bash is taken away, and not merely left unallowed, because the user's own settings may allow any command.
const READING_TOOLS = '--tools Read,Grep,Glob';
const TOOLS_WITH_SHELL = '--tools Read,Grep,Glob,Bash --allowedTools Bash';

const VENDOR_VARIABLE =
  /^(ANTHROPIC_|CLAUDE_)|^(API_TIMEOUT_MS|MAX_THINKING_TOKENS|DISABLE_(TELEMETRY|ERROR_REPORTING|AUTOUPDATER))$/;
/** Set when the server was itself started from Claude Code. They would tie an agent to that session. */
const SESSION_VARIABLE = /^CLAUDE_(CODE_(ENTRYPOINT|SSE_PORT|SESSION_ID)|PROJECT_DIR|ENV_FILE)$/;

function permissions(context: CallContext): string {
  if (!isReader(context)) return WRITER;
  return `${isReaderWithShell(context) ? TOOLS_WITH_SHELL : READING_TOOLS} ${READER}`;
}

function launch(context: CallContext): EngineCall['launch'] {
  const { agent, resume } = context.work;
  const args = [
    ...STREAMS.split(' '),
    ...permissions(context).split(' '),
    ...option('--model', agent.model),
    ...option('--effort', agent.effort),
    ...option('--resume', resume?.id),
    ...option('--json-schema', schemaArgument(context)),
  ];
  return launchOf(context, args, {
    // Background tasks would be killed when the step ends, although the agent's answer may rely on them.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
    DISABLE_AUTOUPDATER: '1',
    ...context.env,
    // Its notes would come from an earlier agent, or from code that one ran.
    ...(isReader(context) && { CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1' }),
    CLAUDE_CODE_MAX_RETRIES: agent.env?.CLAUDE_CODE_MAX_RETRIES ?? String(CLI_RETRIES),
  });
}

export const claude: Engine = {
  cli: {
    executable: 'claude',
    label: 'Claude Code',
    packageName: '@anthropic-ai/claude-code',
    needsInstallScript: true,
    loginAdvice: 'Run "claude auth login", or set ANTHROPIC_API_KEY',
    payment,
    resuming: {
      folderVariables: ['CLAUDE_CONFIG_DIR'],
      launch: ({ id, model }) => ({ args: ['--resume', id, ...option('--model', model), '--setting-sources', 'user'] }),
    },
    hasLogin: async (_, ask) => (await ask('auth', 'status')).succeeded,
    defaultAgents: { sonnet: { model: 'sonnet' }, opus: { model: 'opus' } },
  },
  requiresCommand: false,
  takesEffort: true,
  defaultFamily: 'anthropic',
  defaultAccount: () => 'claude',
  ownsVariable: (name) => VENDOR_VARIABLE.test(name) && !SESSION_VARIABLE.test(name),
  hosts: claudeHosts,
  files: claudeFiles,
  open: async (context, host) => new ClaudeCall(context, host, await Meter.open(context, host), launch(context)),
};
