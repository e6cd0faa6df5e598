import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import JSON5 from 'json5';
import { z } from 'zod';
import type { CallContext, EngineCall } from '../../engine.ts';
import { isReader, isReaderWithShell, launchOf } from '../../launch.ts';
import {
  conversationsFolder,
  databaseOf,
  PROJECT_SETTINGS,
  prepareSettingsFolders,
  WITHOUT_PROJECT_SETTINGS,
} from './files.ts';
import { PLUGIN } from './plugin.ts';

const READER = 'countersign-reader';

/** It adds `$schema` to its settings, and installs the package that plugins import. */
const EDITED_AT_START = [...PROJECT_SETTINGS, '.opencode/package.json', '.opencode/package-lock.json'];

const Settings = z.looseObject({ plugin: z.array(z.unknown()).default([]), agent: z.looseObject({}).default({}) });
type Settings = z.infer<typeof Settings>;

function givenSettings({ env }: CallContext): Settings {
  try {
    return Settings.parse(JSON5.parse(env.OPENCODE_CONFIG_CONTENT || '{}'));
  } catch (error) {
    throw new Error(`OPENCODE_CONFIG_CONTENT does not hold settings for opencode: ${(error as Error).message}`);
  }
}

/** An agent's own rules outrank all others, and the last that matches wins. Its mode `plan` still runs commands. */
function readerAgent(context: CallContext): object {
  const shell = isReaderWithShell(context) && { bash: 'allow', external_directory: 'allow' };
  return { mode: 'primary', permission: { '*': 'deny', read: 'allow', grep: 'allow', glob: 'allow', ...shell } };
}

function settingsFor(context: CallContext, plugin: string): object {
  const given = givenSettings(context);
  const reader = isReader(context);
  return {
    ...given,
    plugin: [...given.plugin, pathToFileURL(plugin).href],
    // A title costs a request that opencode does not report, and git already keeps what a snapshot would.
    agent: { ...given.agent, title: { disable: true }, ...(reader && { [READER]: readerAgent(context) }) },
    snapshot: false,
    // Language servers and formatters run the repository's own code.
    ...(reader && { default_agent: READER, lsp: false, formatter: false }),
  };
}

export async function launch(context: CallContext): Promise<EngineCall['launch']> {
  const { env, worktree, scratch, confined } = context;
  const plugin = join(scratch, 'countersign.js');
  await writeFile(plugin, PLUGIN);
  await mkdir(conversationsFolder(env, worktree), { recursive: true, mode: 0o700 });
  if (confined) prepareSettingsFolders(env);
  const launched = launchOf(context, context.command.includes('acp') ? [] : ['acp'], {
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    ...env,
    OPENCODE_CONFIG_CONTENT: JSON.stringify(settingsFor(context, plugin)),
    OPENCODE_DB: databaseOf(worktree),
    // It serves HTTP on loopback, where any process could otherwise run commands through it.
    OPENCODE_SERVER_PASSWORD: randomBytes(24).toString('hex'),
    // A conversation that summarising cannot shrink would be summarised and sent again without end.
    OPENCODE_DISABLE_AUTOCOMPACT: '1',
    ...(isReader(context) && WITHOUT_PROJECT_SETTINGS),
  });
  return isReader(context)
    ? { ...launched, readOnly: !isReaderWithShell(context) }
    : { ...launched, editedAtStart: EDITED_AT_START };
}
