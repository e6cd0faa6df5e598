// The one list of what is secret. Whatever stores or sends text gets its scrubber here.
import { resolve } from 'node:path';
import type { MachineSettings } from '@countersign/shared';
import { parse as parseDotenv } from 'dotenv';
import type { Job } from '../core/model/jobs.ts';
import type { Home } from '../home.ts';
import { readIfPresent } from '../workspace/layout.ts';
import { readPlainFile } from '../workspace/plain-file.ts';

export interface SecretSources {
  /** Its admin token is a secret. */
  home: Home;
  /** The server's environment. */
  env: NodeJS.ProcessEnv;
  /** Names in `env` whose values are secret whatever they look like, as `secretVariablesOf` gives them. */
  withheld: string[];
  /** The variables that settings give to a run or an agent. */
  variables?: NodeJS.ProcessEnv[];
  /** The run's setting `copy`, which may name `.env` files of the repository. */
  copied?: { repo: string; copy: string[] };
}

/** Replaces every known secret in a text. */
export type Scrubber = (text: string) => string;

const ALWAYS_SECRET = ['COUNTERSIGN_TOKEN', 'GITHUB_TOKEN', 'GH_TOKEN'];
const SECRET_NAME = /(KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL)S?(_|$)|(^|_)(AUTH|PASS|PAT)$/i;
const PATH_OR_NUMBER = /^(\/[\w.-]+){2,}$|^\d{1,10}$/;
const URL_PASSWORD = /:\/\/[^/\s:@]*:([^/\s@]+)@/;
const DOTENV_FILE = /(^|\/)\.env[\w.-]*$/;
const BEFORE_ASSIGNMENT = /^(?=[ \t]*(?:export\s+)?\w+[ \t]*=[^=\r\n])/m;
const UNQUOTED_ASSIGNMENT = /^([^=\n]*=[ \t]*)([^\s"']\S*).*/;

/** Anything shorter would also match ordinary words. */
const MIN_LENGTH = 8;

/** Recognised by their form, as we may not have their values: our named tokens are stored hashed, and `gh` keeps GitHub's. */
const TOKEN_SHAPES = /(?<![\w-])cs_[\w-]{43}(?![\w-])|gh[opsur]_[A-Za-z\d]{36,255}|github_pat_\w{82}/g;

const REDACTED = '[redacted]';

/** The variables that the settings name as holding a secret. */
export function secretVariablesOf({ github, notify, fleet }: MachineSettings): string[] {
  return [github.tokenEnv, ...notify.map(({ secretEnv }) => secretEnv), fleet?.apiKeyEnv].flatMap((name) => name ?? []);
}

/** The variables that no step gets: those given, and the ones that are secret under any settings. */
export const withheldNames = (withheld: string[]): string[] => [...ALWAYS_SECRET, ...withheld];

/** The values whose variable's name suggests a secret, and passwords in URLs. */
function secretsIn(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value = '']) => {
    if (SECRET_NAME.test(name) && !PATH_OR_NUMBER.test(value)) return [value];
    return value.match(URL_PASSWORD)?.slice(1) ?? [];
  });
}

/**
 * dotenv keeps only the last value of a name, and ends an unquoted one at `#`, where a shell ends it at a space. The
 * repository's programs may read the file either way, so each assignment is also read alone, and as a shell would.
 */
function secretsInDotenv(text: string): string[] {
  const assignments = text.split(BEFORE_ASSIGNMENT);
  const quoted = assignments.map((assignment) => assignment.replace(UNQUOTED_ASSIGNMENT, '$1`$2`'));
  return [text, ...assignments, ...quoted].flatMap((reading) => secretsIn(parseDotenv(reading)));
}

function knownSecrets({ home, env, withheld, variables = [], copied }: SecretSources): string[] {
  const dotenvFiles = copied?.copy.filter((path) => DOTENV_FILE.test(path)).map((path) => resolve(copied.repo, path));
  return [
    readIfPresent(home.token) ?? '',
    ...withheldNames(withheld).map((name) => env[name] ?? ''),
    ...[env, ...variables].flatMap(secretsIn),
    ...(dotenvFiles ?? []).flatMap((file) => secretsInDotenv(readPlainFile(file) ?? '')),
  ];
}

/** Output is scrubbed a line at a time, so each line of a secret is replaced by itself, as is its form inside JSON. */
export function scrubberFor(sources: SecretSources): Scrubber {
  const forms = knownSecrets(sources)
    .flatMap((secret) => [...secret.split('\n').map((line) => line.trim()), JSON.stringify(secret).slice(1, -1)])
    .filter((form) => form.length >= MIN_LENGTH);
  const longestFirst = [...new Set(forms)].sort((a, b) => b.length - a.length);
  return (text) =>
    longestFirst.reduce((rest, form) => rest.replaceAll(form, REDACTED), text).replace(TOKEN_SHAPES, REDACTED);
}

/** For a job's brief, transcript and result. */
export function scrubberForJob(
  { workplace, work }: Job,
  machine: Pick<SecretSources, 'home' | 'env' | 'withheld'>,
): Scrubber {
  const agentEnv = work.kind === 'agent' ? work.agent.env : undefined;
  return scrubberFor({ ...machine, variables: [workplace.env, agentEnv ?? {}], copied: workplace });
}

/** For text that belongs to no job, such as a notification. */
export function scrubberForMachine(settings: MachineSettings, home: Home, env: NodeJS.ProcessEnv): Scrubber {
  const variables = Object.values(settings.agents).map((agent) => agent.env ?? {});
  return scrubberFor({ home, env, withheld: secretVariablesOf(settings), variables });
}
