// The one list of what is secret. Whatever stores, sends or commits text gets it here.
import { basename } from 'node:path';
import type { MachineSettings } from '@countersign/shared';
import type { Job } from '../core/model/jobs.ts';
import type { Configuration } from '../core/model/run.ts';
import type { Home } from '../home.ts';
import type { KnownSecrets, Secret } from '../workspace/commits/guard.ts';
import { readPlainFile } from '../workspace/files/plain-file.ts';
import { gitEnvironment } from '../workspace/git.ts';
import { readIfPresent } from '../workspace/layout.ts';
import { type CopiedFile, copiesOfRun, readableCopies } from '../workspace/setup/copied-files.ts';
import type { Surroundings } from './executor.ts';
import { readableLogins } from './sandbox/logins.ts';
import { entryAt, realPath } from './sandbox/paths.ts';
import { encodedForms, plainForms } from './secret-forms.ts';
import { isPlaceholder, secretsInFile, secretsInVariables } from './secret-values.ts';

export interface SecretSources {
  /** Its admin token is a secret. */
  home: Home;
  /** The server's environment. */
  env: NodeJS.ProcessEnv;
  /** Names in `env` whose values are secret whatever they look like, as `secretVariablesOf` gives them. */
  withheld: string[];
  /** The variables that settings give to a run or an agent. */
  variables?: NodeJS.ProcessEnv[];
  /** The files of the run's setting `copy`. */
  copies?: CopiedFile[];
}

/** Replaces every known secret in a text. */
export type Scrubber = KnownSecrets['scrub'];

const ALWAYS_SECRET = ['COUNTERSIGN_TOKEN', 'GITHUB_TOKEN', 'GH_TOKEN'];

/** Anything shorter would also match ordinary words. */
const MIN_LENGTH = 8;
/** Lines that all keys of a kind have: PEM's frame, and OpenSSH's header. */
const COMMON_LINE = /^-----[A-Z ]+-----$|^b3BlbnNzaC1rZXktdjE/;

/** Recognised by their form, as we may not have their values: our named tokens are stored hashed, and `gh` keeps GitHub's. */
const TOKEN_SHAPES = /(?<![\w-])cs_[\w-]{43}(?![\w-])|gh[opsur]_[A-Za-z\d]{36,255}|github_pat_\w{82}/g;
/** Tests and docs hold text of that form, which nobody's token would be. */
const MADE_UP_TOKEN = /(.{1,4})\1{5}|abcdef|123456|example/i;

const REDACTED = '[redacted]';

/** The variables that the settings name as holding a secret. */
export function secretVariablesOf({ github, notify, fleet }: MachineSettings): string[] {
  return [github.tokenEnv, ...notify.map(({ secretEnv }) => secretEnv), fleet?.apiKeyEnv].flatMap((name) => name ?? []);
}

/** The variables that the settings give to each agent. */
export const agentVariablesOf = ({ agents }: MachineSettings): Record<string, string>[] =>
  Object.values(agents).map((agent) => agent.env ?? {});

/** The variables that no step gets: those given, and the ones that are secret under any settings. */
export const withheldNames = (withheld: string[]): string[] => [...ALWAYS_SECRET, ...withheld];

function secretsInCopy({ path, source }: CopiedFile): Secret[] {
  const text = readPlainFile(source) ?? '';
  return text.includes('\0') ? [] : secretsInFile(path, text);
}

/** An agent's variables may give its CLI another folder. */
function loginFiles(env: NodeJS.ProcessEnv, variables: NodeJS.ProcessEnv[]): CopiedFile[] {
  const changes = variables.filter((own) => Object.keys(own).length > 0);
  const paths = env.HOME ? [{}, ...changes].flatMap((own) => readableLogins({ ...env, ...own })) : [];
  return [...new Set(paths)]
    .map((path) => ({ path: basename(path), source: realPath(path) }))
    .filter(({ source }) => entryAt(source)?.isFile());
}

function listSecrets({ home, env, withheld, variables = [], copies = [] }: SecretSources): Secret[] {
  const files = [...copies, ...loginFiles(env, variables)];
  const found = [...[env, ...variables].flatMap(secretsInVariables), ...files.flatMap(secretsInCopy)];
  return [
    { name: "Countersign's admin token", value: readIfPresent(home.token) ?? '' },
    ...withheldNames(withheld).map((name) => ({ name, value: env[name] ?? '' })),
    ...found.filter(({ value }) => !isPlaceholder(value)),
  ];
}

const isTelling = (form: string): boolean => form.length >= MIN_LENGTH && !COMMON_LINE.test(form);

/** A value of several lines is not encoded: every key of its kind would begin the same. */
function formsOf({ name, value }: Secret): Secret[] {
  const plain = value.trim();
  const encoded = isTelling(plain) && !plain.includes('\n') ? encodedForms(plain) : [];
  return [
    ...encoded.filter((form) => !isPlaceholder(form)).map((form) => ({ name, value: form, plain })),
    ...plainForms(value).map((form) => ({ name, value: form })),
  ].filter((form) => isTelling(form.value));
}

export function knownSecrets(sources: SecretSources): KnownSecrets {
  const byValue = new Map(
    listSecrets(sources)
      .flatMap(formsOf)
      .map((form) => [form.value, form]),
  );
  const longestFirst = [...byValue.values()].sort((a, b) => b.value.length - a.value.length);
  const values = longestFirst.map(({ value }) => value);
  const redact = (text: string, secrets: string[]): string =>
    secrets.reduce((rest, value) => rest.replaceAll(value, REDACTED), text).replace(TOKEN_SHAPES, REDACTED);
  return {
    scrub: (text) => redact(text, values),
    scrubLowerCase: (text) =>
      redact(
        text,
        values.map((value) => value.toLowerCase()),
      ),
    findIn(bytes) {
      const tokens = (bytes.toString('latin1').match(TOKEN_SHAPES) ?? []).filter((token) => !MADE_UP_TOKEN.test(token));
      return [
        ...longestFirst.filter(({ value }) => bytes.includes(value)),
        ...tokens.map((value) => ({ name: "a token of GitHub's or Countersign's", value })),
      ];
    },
    longestBytes: Math.max(256, ...longestFirst.slice(0, 1).map(({ value }) => value.length * 3)),
  };
}

/** The files of the user's checkout that `copy` names, and that may hold secrets. */
export const copiesOf = (
  { repo, copy }: { repo: string; copy: string[] },
  env: NodeJS.ProcessEnv,
): Promise<CopiedFile[]> => readableCopies({ repo, env: gitEnvironment(env) }, copy);

/** For a job's brief, transcript, commits and result. */
export function secretsOfJob(
  { workplace, work }: Job,
  { withheld, agentVariables = [] }: Pick<Surroundings, 'withheld' | 'agentVariables'>,
  sources: Pick<SecretSources, 'home' | 'env' | 'copies'>,
): KnownSecrets {
  const own = work.kind === 'agent' ? work.agent.env : undefined;
  return knownSecrets({ ...sources, withheld, variables: [workplace.env, own ?? {}, ...agentVariables] });
}

interface Server {
  settings: MachineSettings;
  home: Home;
  env: NodeJS.ProcessEnv;
}

const sourcesOf = ({ settings, home, env }: Server, variables: NodeJS.ProcessEnv[] = []): SecretSources => ({
  home,
  env,
  withheld: secretVariablesOf(settings),
  variables: [...agentVariablesOf(settings), ...variables],
});

/** For text that belongs to no run. */
export const scrubberForMachine = (settings: MachineSettings, home: Home, env: NodeJS.ProcessEnv): Scrubber =>
  knownSecrets(sourcesOf({ settings, home, env })).scrub;

/** A run, or one that is being submitted. */
export type RunWithSecrets = Pick<Configuration, 'settings' | 'layers'> & { id: string; repo: string };

/** For what the server itself sends or reads. With a run, that includes the variables that it was given earlier. */
export async function secretsOnServer(server: Server, run: RunWithSecrets | null): Promise<KnownSecrets> {
  if (!run) return knownSecrets(sourcesOf(server));
  const variables = [run.settings, ...run.layers].map((layer) => layer.env ?? {});
  const { home, env } = server;
  const worktree = { path: home.worktree(run.id), notesFile: home.worktreeNotes(run.id) };
  const copies = await copiesOfRun({ ...worktree, repo: run.repo, env: gitEnvironment(env) }, run.settings.copy);
  return knownSecrets({ ...sourcesOf(server, variables), copies });
}
